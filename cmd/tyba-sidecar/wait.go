package main

import (
	"context"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/run"
	"tyba-sidecar/internal/core/steer"
	"tyba-sidecar/internal/core/summary"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) wait() *cobra.Command {
	cmd := &cobra.Command{Use: "wait NAME", Short: "Wait until neither setup nor an agent runs; fail if the last of them failed"}
	turn := cmd.Flags().Bool("turn", false, "wait only until the agent is not working: it has finished, asks, or has exited")
	return a.onSession(a.reporting(cmd), func(ctx context.Context, r *workspace.Repo, session api.SessionParams) error {
		wait := run.Wait
		if *turn {
			wait = steer.WaitTurn
		}
		s, err := wait(ctx, r, session)
		if err := a.showSession(s, err); err != nil || s.Agent.State == api.AgentRunning {
			return err
		}
		return summary.Failure(s)
	})
}
