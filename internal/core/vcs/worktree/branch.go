package worktree

import (
	"context"
	"path/filepath"
	"strings"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// Branch is a local branch. Its Commit is empty if there is no such branch.
type Branch struct {
	Commit       string
	Upstream     string
	CheckedOutAt string
}

// LookUp finds a local branch.
func LookUp(ctx context.Context, repo git.Repository, name string) (Branch, error) {
	args := []string{"for-each-ref", "--format=%(refname)%00%(objectname)%00%(upstream)%00%(worktreepath)", git.Heads + name}
	out, err := repo.Common().Output(ctx, args...)
	if err != nil { // as git does when a worktree goes while it lists them
		out, err = repo.Common().Output(ctx, args...)
	}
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

// deleteBranch leaves a branch that has moved from tip, or that is checked out.
func (w Worktree) deleteBranch(ctx context.Context, tip string) error {
	// Whoever finishes a killed removal waits for this lock, so the deletion
	// cannot come late and hit the branch of a session that has been restored.
	lock, err := store.Lock(ctx, w.RegistryLock)
	if err != nil {
		return err
	}
	defer lock.Close()
	// Under the lock, since git fails if another worktree goes while it lists them.
	branch, err := LookUp(ctx, w.Repo, w.Branch)
	if err != nil || branch.Commit != tip || branch.CheckedOutAt != "" {
		return err
	}
	return w.Repo.Common().Holding(lock).UpdateRefs(ctx, "remove", git.Update{Ref: git.Heads + w.Branch, Old: tip})
}
