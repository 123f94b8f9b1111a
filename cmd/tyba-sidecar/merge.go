package main

import (
	"context"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/integrate"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) merge() *cobra.Command {
	var params api.MergeParams
	cmd := &cobra.Command{Use: "merge NAME", Short: "Bring a session's commits into the branch that it came from"}
	cmd.Flags().BoolVar(&params.Squash, "squash", false, "as one commit")
	return a.onSession(a.reporting(cmd), func(ctx context.Context, r *workspace.Repo, session api.SessionParams) error {
		params.SessionParams = session
		merged, err := integrate.Merge(ctx, r, params)
		notify(merged.Notices...)
		return show(a, merged, err, func(merged api.Merge) {
			say("Merged %s into %s, which is now at %.12s.", session.Session, merged.Into, merged.Commit)
		})
	})
}
