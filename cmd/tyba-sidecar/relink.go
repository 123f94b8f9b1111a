package main

import (
	"context"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) relink() *cobra.Command {
	return a.reporting(&cobra.Command{
		Use: "relink", Short: "Reconnect the sessions of a repository that was moved here", Args: cobra.NoArgs,
		RunE: a.inRepo(func(ctx context.Context, r *workspace.Repo, _ []string) error {
			sessions, err := core.Relink(ctx, r, api.InRepo{})
			return show(a, sessions, err, func(sessions []api.Session) { printSessions(sessions, api.ListParams{}) })
		}),
	})
}
