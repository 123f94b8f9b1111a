// Package privategit keeps the git directory that a sandbox uses in place of
// the real one, and carries commits between the two. Git outside the sandbox
// never runs on it, because the agent can write its configuration.
package privategit

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// patience bounds git inside, which the agent's configuration can make hang.
const patience = 5 * time.Minute

// Dir is the private git directory of one worktree.
type Dir struct {
	Tree worktree.Worktree
	// Inside runs a command in a sandbox that has Path mounted over the
	// worktree's real git directory.
	Inside func(argv []string) (*exec.Cmd, error)
}

// Path is where the directory lies outside the sandbox.
func (d Dir) Path() string { return d.file("git") }

// Seeded reports whether the directory exists, and the agent has not emptied it.
func (d Dir) Seeded() bool { return store.Exists(filepath.Join(d.Path(), "HEAD")) }

func (d Dir) file(name string) string { return filepath.Join(d.Tree.Dir, name) }

func (d Dir) inner() git.Git {
	g := git.In(d.Tree.Admin(), d.Tree.Path).WithoutFilters(d.Tree.Config.Filters()).
		Config("user.name=tyba-sidecar", "user.email=tyba-sidecar@localhost")
	g.Wrap = d.Inside
	return g
}

// HasCommitted reports whether a commit was ever made in the worktree, on
// either side of the sandbox.
func (d Dir) HasCommitted(ctx context.Context) (bool, error) {
	committed, err := d.Tree.Git().HasCommitted(ctx)
	if committed || err != nil || !d.Seeded() {
		return committed, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return d.inner().HasCommitted(ctx)
}

// state is what the two sides last agreed on. The mirror, the real refs as the
// private directory last received them, can be large and is stored apart.
type state struct {
	Inner    git.Head `json:"inner"`
	Outer    git.Head `json:"outer"`
	Branch   string   `json:"branch"` // the real ref that receives the work
	Pins     []string `json:"pins"`   // objects that private refs lead to, all present outside
	Stashes  []string `json:"stashes"`
	Branches git.Refs `json:"branches"` // the real side branches that show private ones
	Shallow  []string `json:"shallow"`  // where the real history ends
	Diverged bool     `json:"diverged"`

	InnerStamp store.Stamp `json:"innerStamp"`
	OuterStamp store.Stamp `json:"outerStamp"`
}

// load returns the state. If that is lost, both sides count as having moved,
// which loses nothing.
func (d Dir) load() (state, error) {
	var st state
	if err := store.Read(d.file("sync.json"), &st); errors.Is(err, store.ErrNewer) {
		return st, err
	} else if err != nil {
		st = state{Branch: git.Heads + d.Tree.Branch}
	}
	return st, nil
}

func (d Dir) save(st state) error { return store.Write(d.file("sync.json"), st) }

// saveMirror comes before save, whose stamps vouch for it.
func (d Dir) saveMirror(mirror git.Refs) error { return store.Write(d.file("mirror.json"), mirror) }

// side is the refs and the HEAD of one of the two directories.
type side struct {
	head git.Head
	refs git.Refs
}

func read(ctx context.Context, g git.Git, patterns ...string) (s side, err error) {
	var group errgroup.Group
	group.Go(func() (err error) { s.head, err = g.Resolve(ctx, "HEAD"); return err })
	group.Go(func() (err error) { s.refs, err = g.Refs(ctx, patterns...); return err })
	err = group.Wait()
	if id, ok := s.refs[s.head.Ref]; ok {
		s.head.Commit = id // a commit may have come between the two calls
	}
	return s, err
}

// mirrored are the real refs that the sandbox sees. The stash is not among
// them, so that twenty agents and the user do not pop each other's.
var mirrored = []string{"refs/heads", "refs/remotes", "refs/tags", "refs/notes", "refs/replace"}

func (d Dir) readOuter(ctx context.Context) (side, error) {
	return read(ctx, d.Tree.Git(), mirrored...)
}

// innerPaths are the files and folders that change when a private ref does.
func innerPaths(dir string) []string {
	return append(refPaths(dir, []string{"refs"}), headPaths(dir)...)
}

// stampInner stamps the directory that w writes in, which may be a draft of it.
func (d Dir) stampInner(w *writer) store.Stamp {
	stamp := store.Stamp{}
	for _, path := range innerPaths(w.root.Name()) {
		name, _ := filepath.Rel(w.root.Name(), path)
		stamp[filepath.Join(d.Path(), name)] = w.look(name)
	}
	return stamp
}

// outerPaths are the same for the real refs.
func (d Dir) outerPaths() []string {
	common := d.Tree.Repo.CommonDir
	return slices.Concat(refPaths(common, mirrored), headPaths(d.Tree.Admin()), []string{filepath.Join(common, "shallow")})
}

func headPaths(gitDir string) []string {
	return []string{filepath.Join(gitDir, "HEAD"), filepath.Join(gitDir, "reftable", "tables.list"), filepath.Join(gitDir, "logs", "refs", "stash")}
}

// refPaths relies on git replacing a ref by rename, which changes its folder.
func refPaths(gitDir string, tops []string) []string {
	paths := []string{filepath.Join(gitDir, packedRefs), filepath.Join(gitDir, "reftable", "tables.list")}
	for _, top := range tops {
		top = filepath.Join(gitDir, top)
		paths = append(paths, top)
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && path != top {
				paths = append(paths, path)
			}
			return nil
		})
	}
	return paths
}
