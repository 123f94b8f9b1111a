package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/lifecycle"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) remove() *cobra.Command {
	var params api.RemoveParams
	cmd := &cobra.Command{
		Use:               "remove [NAME...]",
		Aliases:           []string{"rm"},
		Short:             "Tear sessions down and put them away; restore undoes that for 7 days",
		ValidArgsFunction: a.completeSession,
		RunE: a.inRepo(func(ctx context.Context, r *workspace.Repo, names []string) error {
			if len(names) > 1 {
				return a.removeEach(ctx, r, params, names)
			}
			if params.Session = r.Here; len(names) == 1 {
				params.Session = names[0]
			} else if r.Here == "" {
				return fault.New(fault.Invalid, "remove takes a NAME, unless it is run in a session's worktree").Offering(api.ActionList.Offer())
			}
			s, err := a.removeOne(ctx, r, params)
			return show(a, s, err, sayRemoved)
		}),
	}
	cmd.Flags().BoolVarP(&params.Force, "force", "f", false, "despite uncommitted work, or a teardown that fails or is not approved")
	fullAccessFlag(cmd, &params.ConfirmFullAccess)
	return a.reporting(cmd)
}

// removeEach goes on past a session that cannot be removed, and then fails.
func (a *app) removeEach(ctx context.Context, r *workspace.Repo, params api.RemoveParams, names []string) error {
	removed := []api.Session{}
	var stayed []string
	for _, params.Session = range names {
		s, err := a.removeOne(ctx, r, params)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			notify(fault.ForShell(err))
			stayed = append(stayed, params.Session)
			continue
		}
		removed = append(removed, s)
		if !a.json {
			sayRemoved(s)
		}
	}
	if len(stayed) > 0 {
		return fault.New(fault.Failed, "not all were removed; these stay").WithFiles(stayed)
	}
	return show(a, removed, nil, func([]api.Session) {})
}

func (a *app) removeOne(ctx context.Context, r *workspace.Repo, params api.RemoveParams) (api.Session, error) {
	try := func() (api.Session, error) {
		defer announceIfSlow("stopping the session and tearing it down…").Stop()
		return lifecycle.Remove(ctx, r, params)
	}
	s, err := a.consenting(ctx, r, params.Session, &params.ConfirmFullAccess, try)
	if err == nil {
		notify(s.Notices...)
	}
	return s, err
}

func sayRemoved(s api.Session) {
	if slices.Contains(s.Actions, api.ActionRestore) {
		say("Removed %s. `tyba-sidecar restore %[1]s` brings it back for 7 days.", s.Name)
	} else {
		say("Removed %s.", s.Name)
	}
}
