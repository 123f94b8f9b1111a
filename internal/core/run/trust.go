package run

import (
	"context"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/workspace"
)

// Trust confirms that a pull request's code may be set up, and starts that.
func Trust(ctx context.Context, r *workspace.Repo, p api.SessionParams) (api.Session, error) {
	s, err := r.FindIntact(p.Session)
	if err != nil {
		return api.Session{}, err
	} else if !s.Record.Untrusted {
		return s.Present(), nil
	}
	s.Record.Untrusted = false
	plan, err := PlanSetup(s)
	if err == nil {
		err = StartSetup(ctx, s, plan, func(record *session.Record) error {
			record.Untrusted = false
			return record.AcceptsLaunch()
		})
	}
	return s.Present(), err
}

// untrusted says what an unconfirmed pull request lacks.
func untrusted(s *workspace.Session) error {
	view := " and no view of your checkout"
	if !s.Sandboxed() {
		view = ", but with the sandbox off, whatever you start there sees all that you can"
	}
	const cause = "pull request %d is a stranger's code, so it gets no setup, no copied files%s"
	return fault.New(fault.NeedsTrust, cause, s.Record.PR, view).WithHint("read its changes, then trust it").
		Offering(api.ActionDiff.On(s.Record.Ref()), api.ActionTrust.On(s.Record.Ref()))
}
