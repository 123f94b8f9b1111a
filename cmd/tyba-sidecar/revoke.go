package main

import (
	"context"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) revoke() *cobra.Command {
	var params api.RevokeParams
	cmd := &cobra.Command{
		Use:   "revoke",
		Short: "Withdraw one approval, or all of this repository's",
		Args:  cobra.NoArgs,
		RunE: a.inRepo(func(ctx context.Context, r *workspace.Repo, _ []string) error {
			review, err := core.Revoke(ctx, r, params)
			return show(a, review, err, printStates)
		}),
	}
	cmd.Flags().StringVar(&params.SHA256, "sha256", "", "only the approval of the hash `H`")
	return a.reporting(cmd)
}
