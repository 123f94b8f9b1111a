package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/steer"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) undo() *cobra.Command {
	var params api.UndoParams
	cmd := &cobra.Command{Use: "undo NAME", Short: "Take the files, the index and HEAD back to before a turn; an undo is a turn too"}
	cmd.Flags().Var((*positive)(&params.Turn), "turn", "go back to before turn `N` (default: the last)")
	return a.onSession(a.reporting(cmd), func(ctx context.Context, r *workspace.Repo, session api.SessionParams) error {
		params.SessionParams = session
		undone, err := steer.Undo(ctx, r, params)
		return show(a, undone, err, func(undone api.Undone) {
			say("%s", undone.Text)
			notify(undone.Notices...)
			notify(fmt.Sprintf("this undo is turn %d, so another undo brings everything back", undone.Redo))
		})
	})
}
