package worktree

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/git"
	"tyba-sidecar/internal/core/store"
)

// Register makes git know an empty worktree. With newBranch it makes the branch
// at commit; with no branch at all the worktree is detached there.
func (w Worktree) Register(ctx context.Context, step *os.File, commit string, newBranch bool) error {
	args := []string{"worktree", "add", "--quiet", "--no-checkout"}
	switch {
	case w.Branch == "":
		args = append(args, "--detach", "--", w.Path, commit)
	case newBranch:
		args = append(args, "--no-track", "-b", w.Branch, "--", w.Path, commit)
	default:
		args = append(args, "--", w.Path, w.Branch)
	}
	if err := store.MakeDir(filepath.Dir(w.Path)); err != nil {
		return err
	}
	g := w.Repo.Git().Apart().Holding(step).Config("core.logAllRefUpdates=true", "worktree.useRelativePaths=false")
	return w.registry(func() error { return g.Run(context.WithoutCancel(ctx), args...) })
}

// Populate checks a commit out into the empty work tree of g.
func Populate(ctx context.Context, g git.Git, commit string) error {
	return g.Config("checkout.workers=0", "core.splitIndex=false").Run(ctx, "read-tree", "--reset", "-u", commit)
}

// Advance moves the work tree of g between two commits, touching only the files
// that differ. It fails, changing nothing, if one of those has been edited or
// the index is damaged.
func Advance(ctx context.Context, g git.Git, from, to string) error {
	return g.Config("checkout.workers=0", "core.splitIndex=false").Run(ctx, "read-tree", "-m", "-u", from, to)
}

// Adopt takes over a checked-out folder and its index in place of the empty worktree.
func (w Worktree) Adopt(tree, index string) error {
	if err := os.Rename(filepath.Join(w.Path, ".git"), filepath.Join(tree, ".git")); err != nil {
		return err
	}
	if err := errors.Join(os.Remove(w.Path), os.Rename(tree, w.Path)); err != nil {
		return err
	}
	return move(index, filepath.Join(w.Admin(), "index"))
}

// Hide takes a detached worktree out of `git worktree list`, which passes over
// one with no gitdir file. The lock keeps git gc from pruning it.
func (w Worktree) Hide() error {
	if err := os.WriteFile(filepath.Join(w.Admin(), "locked"), []byte("a spare of tyba-sidecar\n"), 0o600); err != nil {
		return err
	}
	return os.Remove(filepath.Join(w.Admin(), "gitdir"))
}

// Reveal undoes Hide, and moves the worktree from builtAt to a new branch at commit.
func (w Worktree) Reveal(ctx context.Context, step *os.File, builtAt, commit string) error {
	g := w.Git().Holding(step).Config("core.logAllRefUpdates=true")
	head := git.Head{Commit: commit, Ref: git.Heads + w.Branch}
	advanced := make(chan error, 1)
	go func() { advanced <- Advance(ctx, g, builtAt, commit) }()
	err := g.UpdateRefs(ctx, "create", git.Update{Ref: head.Ref, New: commit})
	if err == nil {
		err = g.SetHead(ctx, head)
	}
	if err = errors.Join(err, <-advanced); err != nil {
		return err
	}
	backlink := []byte(filepath.Join(w.Path, ".git") + "\n")
	return errors.Join(store.WriteFile(filepath.Join(w.Admin(), "gitdir"), backlink), os.Remove(filepath.Join(w.Admin(), "locked")))
}

// Discard deletes a worktree in which nobody has worked, however far its
// creation came. The branch goes too if it is still at the commit newBranchAt.
func (w Worktree) Discard(ctx context.Context, newBranchAt string) error {
	if err := errors.Join(store.RemoveAll(w.Path), w.registry(func() error { return store.RemoveAll(w.Admin()) })); err != nil {
		return err
	}
	if newBranchAt == "" || !store.Exists(w.Repo.CommonDir) {
		return nil
	}
	return w.deleteBranch(ctx, newBranchAt)
}

// deleteBranch leaves a branch that has moved from tip, or that is checked out.
func (w Worktree) deleteBranch(ctx context.Context, tip string) error {
	branch, err := LookUp(ctx, w.Repo, w.Branch)
	if err != nil || branch.Commit != tip || branch.CheckedOutAt != "" {
		return err
	}
	// Whoever finishes a killed removal waits for this lock, so the deletion
	// cannot come late and hit the branch of a session that has been restored.
	lock, err := store.Lock(w.RegistryLock)
	if err != nil {
		return err
	}
	defer lock.Close()
	return w.Repo.Common().Holding(lock).UpdateRefs(ctx, "remove", git.Update{Ref: git.Heads + w.Branch, Old: tip})
}

// Branch is a local branch. Its Commit is empty if there is no such branch.
type Branch struct {
	Commit       string
	Upstream     string
	CheckedOutAt string
}

// LookUp finds a local branch.
func LookUp(ctx context.Context, repo git.Repository, name string) (Branch, error) {
	out, err := repo.Common().Output(ctx, "for-each-ref", "--format=%(refname)%00%(objectname)%00%(upstream)%00%(worktreepath)", git.Heads+name)
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\x00"); len(fields) == 4 && fields[0] == git.Heads+name {
			if !store.Exists(filepath.Join(fields[3], ".git")) {
				fields[3] = "" // the HEAD of a bare repository
			}
			return Branch{fields[1], fields[2], fields[3]}, nil
		}
	}
	return Branch{}, err
}

// Unlocked fails if the user has locked the worktree with git.
func (w Worktree) Unlocked() error {
	if store.Exists(filepath.Join(w.Admin(), "locked")) {
		return fault.New(fault.Failed, "the worktree is locked").WithHint("run `git worktree unlock %s` first", w.Path)
	}
	return nil
}

// FileCount is the number of tracked files, from the header of the index.
func (w Worktree) FileCount() int {
	var header [12]byte
	if index, err := os.Open(filepath.Join(w.Admin(), "index")); err == nil {
		_, _ = io.ReadFull(index, header[:]) // a short one counts as empty
		index.Close()
	}
	return int(binary.BigEndian.Uint32(header[8:]))
}

// Settle refreshes the index of a new checkout. Until then git cannot tell the
// files of the last second from edited ones, and hashes them at every status.
// It works on a copy, so that the user's own git never meets a lock for long.
func (w Worktree) Settle(ctx context.Context) error {
	index := filepath.Join(w.Admin(), "index")
	fresh, lock := index+".settling", index+".lock"
	unchanged := store.NewStamp(index)
	defer os.Remove(fresh)
	if err := store.CopyFile(index, fresh); err != nil {
		return err
	}
	if err := Refresh(ctx, w.Git().Env("GIT_INDEX_FILE="+fresh)); err != nil {
		return err
	}
	if err := os.Link(fresh, lock); err != nil {
		return err
	}
	if !unchanged.Fresh() {
		return os.Remove(lock)
	}
	return os.Rename(lock, index)
}

// Refresh writes the index of g again, with the present state of its files.
func Refresh(ctx context.Context, g git.Git) error {
	return g.Run(ctx, "update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh", "--force-write-index")
}
