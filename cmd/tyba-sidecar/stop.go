package main

import (
	"context"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
)

func (a *app) stop() *cobra.Command {
	return a.onSession(a.reporting(&cobra.Command{
		Use:   "stop NAME",
		Short: "End all that a session runs",
	}), func(ctx context.Context, r *core.Repo, session api.SessionParams) error {
		defer announceIfSlow("waiting for it to end; what is left after 5 seconds is killed…").Stop()
		return a.showSession(r.Stop(ctx, session))
	})
}
