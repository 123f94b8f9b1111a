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
	cmd := &cobra.Command{Use: "remove NAME", Aliases: []string{"rm"}, Short: "Tear a session down and put it away; restore undoes that for 7 days"}
	cmd.Flags().BoolVarP(&params.Force, "force", "f", false, "despite uncommitted work, or a teardown that fails or is not approved")
	fullAccessFlag(cmd, &params.ConfirmFullAccess)
	return a.onSession(a.reporting(cmd), func(ctx context.Context, r *workspace.Repo, session api.SessionParams) error {
		params.SessionParams = session
		try := func() (api.Session, error) {
			defer announceIfSlow("stopping the session and tearing it down…").Stop()
			return lifecycle.Remove(ctx, r, params)
		}
		s, err := a.confirming(ctx, &params.ConfirmFullAccess, try)
		if fault.Is(err, fault.NeedsApproval) && a.canAsk() {
			if _, err = askApprovals(ctx, r, api.ReviewParams{Session: session.Session}, false); err == nil {
				s, err = a.confirming(ctx, &params.ConfirmFullAccess, try)
			}
		}
		if err == nil {
			notify(s.Notices...)
		}
		return show(a, s, err, func(s api.Session) {
			if slices.Contains(s.Actions, api.ActionRestore) {
				say("Removed %s. `tyba-sidecar restore %[1]s` brings it back for 7 days.", s.Name)
			} else {
				say("Removed %s.", s.Name)
			}
		})
	})
}
