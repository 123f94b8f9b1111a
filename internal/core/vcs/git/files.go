package git

import (
	"context"
	"strings"
)

// Strays lists what git does not track, ignored or not. A folder with no
// tracked file is one entry, with a final slash, so that installs are never walked.
func (g Git) Strays(ctx context.Context) ([]string, error) {
	return g.Fields(ctx, "ls-files", "-z", "--others", "--directory")
}

// IgnoredStrays is Strays for only those that git ignores.
func (g Git) IgnoredStrays(ctx context.Context) ([]string, error) {
	return g.Fields(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
}

// Ignored returns those of the paths that the ignore rules cover, tracked or not.
func (g Git) Ignored(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// The ./ keeps a name that begins with a colon from being read as a pathspec.
	ignored, err := g.Input("./"+strings.Join(paths, "\x00./")).Fields(ctx, "check-ignore", "-z", "--no-index", "--stdin")
	if ExitedWith(err, 1) {
		return nil, nil
	}
	for i, path := range ignored {
		ignored[i] = strings.TrimPrefix(path, "./")
	}
	return ignored, err
}

// Hidden lists the paths at which git status does not look, because they are marked assume-unchanged or skip-worktree.
func (g Git) Hidden(ctx context.Context) (paths []string, err error) {
	entries, err := g.Fields(ctx, "ls-files", "-z", "-v")
	for _, entry := range entries {
		if tag := entry[0]; tag == 'S' || tag >= 'a' {
			paths = append(paths, entry[len("S "):])
		}
	}
	return paths, err
}
