package spare

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// always are inputs of every setup, whatever setup.inputs says.
var always = []string{".env", ".env.*", ".tyba/**", worktree.IncludeFile}

// manifests are the file names by which package managers choose dependencies.
var manifests = []string{
	"package.json", "*lock.json", "*lock.yaml", "*.lock", "*.lockb", "*.lockfile", "npm-shrinkwrap.json",
	"pnpm-workspace.yaml", ".npmrc", ".yarnrc*", "*.patch",
	"go.mod", "go.sum", "go.work", "Cargo.toml", "rust-toolchain*", "Gemfile", "*.gemspec",
	"composer.json", "mix.exs", "pubspec.yaml", "Package.*",
	"pyproject.toml", "requirements*.txt", "Pipfile", "setup.py", "setup.cfg", "environment.y*ml",
	"pom.xml", "*.gradle", "*.gradle.kts", "*.csproj",
	".gitmodules", ".tool-versions", ".nvmrc", ".*-version", "*mise.toml",
}

// Inputs are what the result of an early setup depends on.
type Inputs struct {
	// Key digests those that are not part of a commit.
	Key string

	patterns []string
	scripts  string
}

// ReadInputs digests facts, and the checkout's files that match patterns or that
// scripts take from REPO_DIR by name.
func ReadInputs(ctx context.Context, repo git.Repository, patterns []string, scripts string, facts ...any) (*Inputs, error) {
	in := &Inputs{patterns: slices.Concat(always, patterns, namedInCheckout(scripts)), scripts: scripts}
	hash := sha256.New()
	fmt.Fprintf(hash, "%#v\n", facts)
	checkout := os.DirFS(repo.Checkout)
	for _, pattern := range in.patterns {
		if info, err := fs.Stat(checkout, pattern); err == nil && info.IsDir() {
			pattern += "/**"
		}
		err := doublestar.GlobWalk(withoutInstalls{checkout}, pattern, func(name string, _ fs.DirEntry) error {
			digestFile(hash, path.Join(repo.Checkout, name), true)
			return ctx.Err()
		}, doublestar.WithNoFollow())
		if err != nil {
			return nil, err
		}
	}
	included, err := worktree.Includes(ctx, repo)
	for _, name := range included {
		digestFile(hash, path.Join(repo.Checkout, name), false)
	}
	in.Key = fmt.Sprintf("%x", hash.Sum(nil))
	return in, err
}

// digestFile goes by size and date where reading could take long.
func digestFile(hash io.Writer, name string, byContent bool) {
	file, info, err := store.OpenRegular(os.OpenFile, name)
	if err != nil {
		return
	}
	defer file.Close()
	fmt.Fprintf(hash, "%q %d %v\n", name, info.Size(), info.Mode())
	if !byContent || info.Size() > 4<<20 {
		fmt.Fprintln(hash, info.ModTime().UnixNano())
	} else if _, err := io.Copy(hash, file); err != nil {
		fmt.Fprintln(hash, err)
	}
}

// namedInCheckout finds paths such as "$REPO_DIR/config/local.yml".
func namedInCheckout(scripts string) (paths []string) {
	parts := strings.Split(scripts, "REPO_DIR")
	for _, rest := range parts[1:] {
		rest, ok := strings.CutPrefix(strings.TrimLeft(rest, `}"`), "/")
		if end := strings.IndexAny(rest, " \t\n\"';|&)<>$`"); end >= 0 {
			rest = rest[:end]
		}
		rest = path.Clean(rest)
		if ok && rest != "." && fs.ValidPath(rest) && doublestar.ValidatePattern(rest) && path.Base(rest) != "node_modules" {
			paths = append(paths, rest)
		}
	}
	return paths
}

// UnknownVariable names a variable that scripts use with no default, and that
// has no value until a spare is claimed.
func UnknownVariable(scripts string) string {
	if !strings.Contains(scripts, "TYBA_") {
		return ""
	}
	uses := regexp.MustCompile(`\$\{?(TYBA_SESSION|TYBA_BRANCH)\b(:?[-+=])?`)
	for _, use := range uses.FindAllStringSubmatch(scripts, -1) {
		if use[2] == "" || use[0][1] != '{' {
			return use[1]
		}
	}
	return ""
}

// withoutInstalls keeps ** out of folders that are large and are no input.
type withoutInstalls struct{ fs.FS }

func (w withoutInstalls) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "node_modules" || entry.Name() == ".git" }), err
}

func (w withoutInstalls) Stat(name string) (fs.FileInfo, error) { return fs.Stat(w.FS, name) }

// AffectedBy reports whether the changes between two commits reach an input:
// one that is declared, a manifest, a submodule, or a file that a script names.
func (in *Inputs) AffectedBy(changes []git.File) bool {
	return ChangesRules(changes) || slices.ContainsFunc(changes, func(file git.File) bool {
		return file.Mode == git.ModeSubmodule || strings.Contains(in.scripts, file.Path) ||
			slices.ContainsFunc(manifests, func(name string) bool { return doublestar.MatchUnvalidated(name, path.Base(file.Path)) }) ||
			slices.ContainsFunc(in.patterns, func(pattern string) bool {
				return doublestar.MatchUnvalidated(pattern, file.Path) || doublestar.MatchUnvalidated(pattern+"/**", file.Path)
			})
	})
}
