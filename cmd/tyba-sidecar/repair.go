package main

import (
	"context"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/run"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) repair() *cobra.Command {
	var params api.RepairParams
	var detach bool
	cmd := &cobra.Command{
		Use:     "repair NAME --check CMD",
		Short:   "Run a check and, while it fails, the agent on its output",
		Example: `  tyba-sidecar repair fix-login --check "npm test"`,
		Args:    namesThenCommand(0, &params.Command),
	}
	cmd.Flags().StringVar(&params.Check, "check", "", "the shell command `CMD` that must pass")
	cmd.Flags().Var((*positive)(&params.Attempts), "attempts", "give up after `N` attempts (default 3)")
	cmd.Flags().StringVar(&params.Agent, "agent", "", "the agent `A`")
	cmd.Flags().BoolVar(&detach, "detach", false, "return at once, and print the session")
	return a.onSession(a.reporting(cmd), func(ctx context.Context, r *workspace.Repo, session api.SessionParams) error {
		params.SessionParams = session
		s, err := run.Repair(ctx, r, params)
		if err != nil || detach {
			return a.showSession(s, err)
		}
		return a.stream(ctx, r, s)
	})
}
