package workspace

import (
	"context"
	"errors"

	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// A session is stacked when its target is the branch of another session, its parent.

// Parent returns nil for a session that is not stacked.
func (s *Session) Parent() (*Session, error) {
	records, _, err := s.Repo.Sessions.All()
	for _, record := range records {
		if record.Phase.Live() && record.ID != s.Record.ID && record.Branch == s.Record.Into {
			return s.Repo.Session(record)
		}
	}
	return nil, err
}

// FollowParent gives a stacked session its parent's target, once the parent has landed there.
func (s *Session) FollowParent(ctx context.Context) error {
	for seen := map[string]bool{}; !seen[s.Record.Into]; {
		seen[s.Record.Into] = true
		parent, err := s.Parent()
		if parent == nil {
			return err
		}
		branch, err := worktree.LookUp(ctx, s.Repo.Git, parent.Record.Branch)
		if err != nil || branch.Commit == "" || branch.Commit == parent.Record.Base || !parent.Merged(ctx, branch.Commit) {
			return err
		}
		if err := s.Update(func(record *session.Record) { record.Into = parent.Record.Into }); err != nil {
			return err
		}
	}
	return nil
}

// RetargetChildren gives its own target to the sessions that are stacked on this one, whose work has landed.
func (s *Session) RetargetChildren() error { return s.retarget(s.Record.Branch, s.Record.Into) }

// followRename gives the sessions that are stacked on a branch its new name, if the old one is gone.
func (s *Session) followRename(old, renamed string) error {
	if branch, err := worktree.LookUp(context.Background(), s.Repo.Git, old); err != nil || branch.Commit != "" {
		return err
	}
	return s.retarget(old, renamed)
}

// retarget changes the target of the other sessions that have it, unless that would make one its own.
func (s *Session) retarget(from, to string) error {
	records, _, err := s.Repo.Sessions.All()
	for _, child := range records {
		if child.Name != "" && child.ID != s.Record.ID && child.Into == from && child.Branch != to {
			err = errors.Join(err, s.Repo.amend(child.ID, func(record *session.Record) { record.Into = to }))
		}
	}
	return err
}
