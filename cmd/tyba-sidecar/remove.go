package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
)

func (a *app) remove() *cobra.Command {
	var params api.RemoveParams
	cmd := &cobra.Command{Use: "remove NAME", Aliases: []string{"rm"}, Short: "Tear a session down and put it away; restore undoes that for 7 days"}
	cmd.Flags().BoolVarP(&params.Force, "force", "f", false, "despite uncommitted work, or a teardown that fails or is not approved")
	fullAccessFlag(cmd, &params.ConfirmFullAccess)
	return a.onSession(a.reporting(cmd), func(ctx context.Context, r *core.Repo, session api.SessionParams) error {
		params.SessionParams = session
		try := func() (api.Session, error) {
			defer announceIfSlow("stopping the session and tearing it down…").Stop()
			return r.Remove(ctx, params)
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
			say("Removed %s. `tyba-sidecar restore %[1]s` brings it back for 7 days.", s.Name)
		})
	})
}

func (a *app) restore() *cobra.Command {
	cmd := a.onSession(a.reporting(&cobra.Command{
		Use:   "restore NAME",
		Short: "Bring back a session that was removed in the last 7 days",
	}), func(ctx context.Context, r *core.Repo, session api.SessionParams) error {
		s, err := r.Restore(ctx, session)
		if err := a.showSession(s, err); err != nil || !a.canAsk() || len(s.Notices) == 0 || !slices.Contains(s.Actions, api.ActionRunSetup) {
			return err
		}
		if again, err := confirm(ctx, "Run setup again?"); !again {
			return err
		}
		return a.runSetup(ctx, r, api.SetupParams{SessionParams: api.SessionParams{Session: s.Name}})
	})
	cmd.ValidArgsFunction = func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if r, err := core.Open(a.dir()); err == nil {
			removed, _ := r.List(cmd.Context(), api.ListParams{Removed: true})
			for _, s := range removed {
				names = append(names, s.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	return cmd
}

func (a *app) prune() *cobra.Command {
	var params api.PruneParams
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove the idle, clean sessions whose commits were merged",
		Args:  cobra.NoArgs,
		RunE: a.inRepo(func(ctx context.Context, r *core.Repo, _ []string) error {
			pruned, err := r.Prune(ctx, params)
			return show(a, pruned, err, func(pruned api.Prune) {
				gone := "removed"
				if params.DryRun {
					gone = "would remove"
				}
				var rows [][]string
				for _, verdict := range pruned.Removed {
					rows = append(rows, []string{gone, verdict.Name, verdict.Reason})
				}
				for _, verdict := range pruned.Kept {
					rows = append(rows, []string{"kept", verdict.Name, verdict.Reason})
				}
				table(rows)
			})
		}),
	}
	cmd.Flags().BoolVarP(&params.DryRun, "dry-run", "n", false, "only show what would go, and why the rest stays")
	return a.reporting(cmd)
}
