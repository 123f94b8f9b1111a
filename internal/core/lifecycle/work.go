package lifecycle

import (
	"context"

	"golang.org/x/sync/errgroup"

	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/privategit"
	"tyba-sidecar/internal/core/workspace"
)

// Work is what a session holds that is nowhere else. It is the one answer to
// "has it work to lose?", for merge, remove, prune and a scheduled run.
type Work struct {
	Head        git.Head
	Uncommitted []string          // changed and untracked files
	Private     privategit.Result // what git inside the sandbox has besides HEAD
}

// Survey looks at a session's work, having published its commits.
func Survey(ctx context.Context, s *workspace.Session) (work Work, err error) {
	if work.Private, err = s.Publish(ctx); err != nil {
		return work, err
	}
	var group errgroup.Group
	group.Go(func() (err error) { work.Uncommitted, err = s.Tree.Uncommitted(ctx); return err })
	group.Go(func() (err error) { work.Head, err = s.Tree.Head(ctx); return err })
	return work, group.Wait()
}

// Loose says what the session holds beyond the commits of its HEAD. It is empty if there is nothing.
func (w Work) Loose() string {
	switch {
	case len(w.Private.Notices) > 0 || len(w.Private.Stashes) > 0:
		return "the agent has other branches or a stash"
	case len(w.Uncommitted) > 0:
		return "it has uncommitted work"
	}
	return ""
}
