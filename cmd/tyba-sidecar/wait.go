package main

import (
	"context"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/run"
	"tyba-sidecar/internal/core/summary"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) wait() *cobra.Command {
	return a.onSession(a.reporting(&cobra.Command{
		Use:   "wait NAME",
		Short: "Wait until neither setup nor an agent runs; fail if the last of them failed",
	}), func(ctx context.Context, r *workspace.Repo, session api.SessionParams) error {
		s, err := run.Wait(ctx, r, session)
		if err := a.showSession(s, err); err != nil {
			return err
		}
		return summary.Failure(s)
	})
}
