package main

import (
	"context"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) relink() *cobra.Command {
	var params api.RelinkParams
	cmd := a.reporting(&cobra.Command{
		Use: "relink", Short: "Reconnect the sessions, approvals and schedules of a repository that was moved here", Args: cobra.NoArgs,
		RunE: a.inRepo(func(ctx context.Context, r *workspace.Repo, _ []string) error {
			sessions, err := core.Relink(ctx, r, params)
			return show(a, sessions, err, func(sessions []api.Session) { printSessions(sessions, api.ListParams{}) })
		}),
	})
	cmd.Flags().StringVar(&params.From, "from", "", "the absolute path `DIR` that the checkout had, if nothing else tells")
	return cmd
}
