package worktree

import (
	"context"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"tyba-sidecar/internal/core/vcs/git"
)

// maxEnvFiles bounds each side's share of EnvFiles, which are watched for changes.
const maxEnvFiles = 256

// strays lists what git does not track, ignored or not. A folder with no tracked
// file is one entry, so that installs are never walked.
func strays(ctx context.Context, g git.Git) ([]string, error) {
	return g.Fields(ctx, "ls-files", "-z", "--others", "--directory")
}

// EnvFiles finds the untracked files of the checkout and of the worktree that are
// named as a .env is. Tracked ones are examples, or public already.
func (w Worktree) EnvFiles(ctx context.Context) []string {
	var inCheckout []string
	var search sync.WaitGroup
	search.Go(func() { inCheckout = envFiles(ctx, w.Repo.Git()) })
	own := envFiles(ctx, w.Git())
	search.Wait()
	return append(inCheckout, own...)
}

func envFiles(ctx context.Context, g git.Git) (files []string) {
	names, _ := strays(ctx, g) // a bare repository has none
	for _, name := range names {
		_, base := path.Split(name)
		if (strings.HasPrefix(base, ".env.") || strings.HasSuffix(base, ".env")) && len(files) < maxEnvFiles {
			files = append(files, filepath.Join(g.Dir, name))
		}
	}
	return files
}
