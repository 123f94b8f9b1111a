package main

import (
	"context"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
)

func (a *app) wait() *cobra.Command {
	return a.onSession(a.reporting(&cobra.Command{
		Use:   "wait NAME",
		Short: "Wait until neither setup nor an agent runs; fail if the last of them failed",
	}), func(ctx context.Context, r *core.Repo, session api.SessionParams) error {
		s, err := r.Wait(ctx, session)
		if err := a.showSession(s, err); err != nil {
			return err
		}
		return core.Failure(s)
	})
}
