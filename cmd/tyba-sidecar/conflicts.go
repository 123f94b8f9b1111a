package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/overview"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) conflicts() *cobra.Command {
	return a.reporting(&cobra.Command{
		Use:   "conflicts",
		Short: "Show which sessions would conflict with each other or with their target, uncommitted work too",
		Args:  cobra.NoArgs,
		RunE: a.inRepo(func(ctx context.Context, r *workspace.Repo, _ []string) error {
			conflicts, err := overview.Conflicts(ctx, r, api.InRepo{})
			return show(a, conflicts, err, printConflicts)
		}),
	})
}

func printConflicts(conflicts []api.Conflict) {
	if len(conflicts) == 0 {
		fmt.Fprintln(os.Stderr, "No session conflicts with another, or with its target.")
		return
	}
	rows := [][]string{{"SESSION", "WITH", "FILES"}}
	for _, conflict := range conflicts {
		rows = append(rows, []string{conflict.Between[0], conflict.Between[1], strings.Join(conflict.Files, ", ")})
	}
	table(rows)
}
