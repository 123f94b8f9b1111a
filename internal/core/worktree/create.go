package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"tyba-sidecar/internal/core/git"
	"tyba-sidecar/internal/core/store"
)

// Register makes git know an empty worktree. With newBranch it makes the branch
// at commit; with no branch at all the worktree is detached there.
func (w Worktree) Register(ctx context.Context, step *os.File, commit string, newBranch bool) error {
	if err := store.MakeDir(filepath.Dir(w.Path)); err != nil {
		return err
	}
	args := []string{"worktree", "add", "--quiet", "--no-checkout"}
	switch {
	case w.Branch == "":
		args = append(args, "--detach", "--", w.Path, commit)
	case !newBranch:
		args = append(args, "--", w.Path, w.Branch)
	case w.hasPlainLayout():
		return w.registerPlainly(ctx, step, commit)
	default:
		args = append(args, "--no-track", "-b", w.Branch, "--", w.Path, commit)
	}
	g := w.Repo.Git().Apart().Holding(step).Config("core.logAllRefUpdates=true", "worktree.useRelativePaths=false")
	return w.registry(func() error { return g.Run(context.WithoutCancel(ctx), args...) })
}

// hasPlainLayout reports whether a worktree's git directory is just the three
// small files that gitrepository-layout(5) describes.
func (w Worktree) hasPlainLayout() bool {
	c := w.Config
	return c.Get("extensions.refstorage")+c.Get("extensions.worktreeconfig")+c.Get("core.sharedrepository") == "" && !c.Bool("core.sparsecheckout")
}

// registerPlainly writes those files itself. `git worktree add` takes three
// processes to do it, and meanwhile shows a HEAD that makes the user's gc fail.
func (w Worktree) registerPlainly(ctx context.Context, step *os.File, commit string) error {
	err := errors.Join(
		os.MkdirAll(w.Admin(), 0o777), w.writeAdmin("locked", hiddenReason), w.writeAdmin("commondir", "../.."),
		os.Mkdir(w.Path, 0o777), os.WriteFile(filepath.Join(w.Path, ".git"), []byte("gitdir: "+w.Admin()+"\n"), 0o666),
	)
	if err != nil {
		return err
	}
	return w.Reveal(ctx, step, commit)
}

func (w Worktree) writeAdmin(name, line string) error {
	return os.WriteFile(filepath.Join(w.Admin(), name), []byte(line+"\n"), 0o666)
}

const hiddenReason = "tyba-sidecar is preparing it"

// Hide takes a detached worktree out of `git worktree list`, which passes over
// one with no gitdir file. The lock keeps git gc from pruning it.
func (w Worktree) Hide() error {
	if err := w.writeAdmin("locked", hiddenReason); err != nil {
		return err
	}
	return os.Remove(filepath.Join(w.Admin(), "gitdir"))
}

// Reveal puts a hidden worktree on a new branch at commit, and shows it to git.
func (w Worktree) Reveal(ctx context.Context, step *os.File, commit string) (err error) {
	g, ref := w.Git().Holding(step).Config("core.logAllRefUpdates=true"), git.Heads+w.Branch
	if w.hasPlainLayout() {
		// In one step, as git does: one that runs meanwhile must not find it empty.
		head := filepath.Join(w.Admin(), "HEAD")
		err = errors.Join(w.writeAdmin("HEAD.lock", git.Symbolic+ref), os.Rename(head+".lock", head))
	} else {
		err = g.SetHead(ctx, git.Head{Ref: ref})
	}
	if err == nil {
		err = g.UpdateRefs(context.WithoutCancel(ctx), "create", git.Update{Ref: ref, New: commit})
	}
	if err != nil {
		return err
	}
	return errors.Join(w.writeAdmin("gitdir", filepath.Join(w.Path, ".git")), os.Remove(filepath.Join(w.Admin(), "locked")))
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
