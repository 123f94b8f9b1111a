package worktree

import (
	"context"
	"os"
	"path/filepath"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

func (w Worktree) trash(name string) string { return filepath.Join(w.Dir, "trash", name) }

// Trashed is where the files of a removed worktree wait.
func (w Worktree) Trashed() string { return w.trash("tree") }

// PutAway moves the worktree and its git directory into the session's folder,
// which unregisters it, and deletes the branch if it is still at branchTip.
// Called again, it finishes what an earlier call began.
func (w Worktree) PutAway(ctx context.Context, branchTip string) error {
	if err := store.MakeDir(w.trash("")); err != nil {
		return err
	}
	// The git directory goes first: git would prune one whose worktree is missing.
	if err := w.registry(ctx, w.depart); err != nil {
		return err
	}
	if err := move(w.inTransit(), w.trash("admin")); err != nil {
		return err
	}
	// Whatever is at the path on a second call, somebody else has put there.
	if !store.Exists(w.Trashed()) {
		if err := store.IgnoreMissing(os.Rename(w.Path, w.Trashed())); err != nil {
			return err
		}
	}
	if branchTip == "" {
		return nil
	}
	return w.DeleteBranch(ctx, w.Branch, branchTip)
}

// trashedGit runs git on a worktree that was put away.
func (w Worktree) trashedGit() git.Git {
	return git.In(w.trash("admin"), w.Trashed()).Env("GIT_COMMON_DIR=" + w.Repo.CommonDir)
}
