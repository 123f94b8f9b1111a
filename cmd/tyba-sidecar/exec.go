package main

import (
	"context"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
)

func (a *app) exec() *cobra.Command {
	var params api.ExecParams
	cmd := &cobra.Command{
		Use:     "exec NAME -- CMD...",
		Short:   "Run a command with the agent's environment and sandbox",
		Example: `  tyba-sidecar exec fix-login -- npm test`,
		Args:    namesThenCommand(1, &params.Command),
	}
	cmd.Flags().BoolVar(&params.NoWait, "no-wait", false, "start without waiting for setup")
	return a.onSession(cmd, func(ctx context.Context, r *core.Repo, session api.SessionParams) error {
		params.SessionParams = session
		code, err := r.Exec(ctx, params, notify)
		if err != nil {
			return err
		}
		return passOn(code)
	})
}
