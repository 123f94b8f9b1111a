package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/overview"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) list() *cobra.Command {
	var params api.ListParams
	inRepo := a.inRepo(func(ctx context.Context, r *workspace.Repo, _ []string) error {
		sessions, err := overview.List(ctx, r, params)
		return show(a, sessions, err, func(sessions []api.Session) { printSessions(sessions, params) })
	})
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the sessions",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !params.All {
				return inRepo(cmd, args)
			}
			sessions, err := overview.ListAll(cmd.Context(), params)
			return show(a, sessions, err, func(sessions []api.Session) { printSessions(sessions, params) })
		},
	}
	cmd.Flags().BoolVar(&params.All, "all", false, "of every repository")
	cmd.Flags().BoolVar(&params.Status, "status", false, "add the changed files, and the commits ahead and behind")
	cmd.Flags().BoolVar(&params.Removed, "removed", false, "the removed ones that can be restored, instead")
	return a.reporting(cmd)
}

func printSessions(sessions []api.Session, params api.ListParams) {
	if len(sessions) == 0 {
		fmt.Fprintln(os.Stderr, "There are no such sessions. `tyba-sidecar new` makes one.")
		return
	}
	row := func(cells []string, status []string, repo string) []string {
		if params.Status {
			cells = append(cells, status...)
		}
		if params.All {
			cells = append(cells, repo)
		}
		return cells
	}
	rows := [][]string{row([]string{"NAME", "SETUP", "AGENT", "AGE", "PORT"}, []string{"CHANGED", "AHEAD", "BEHIND"}, "REPOSITORY")}
	for _, s := range sessions {
		status := []string{"-", "-", "-"}
		if s.Status != nil {
			status = []string{strconv.Itoa(s.Status.Changed), strconv.Itoa(s.Status.Ahead), strconv.Itoa(s.Status.Behind)}
		}
		rows = append(rows, row([]string{s.Name, string(s.Setup.State), agentState(s.Agent), age(s.CreatedAt), strconv.Itoa(s.Port)}, status, s.Repo))
	}
	table(rows)
	notifyOnce(sessions)
	for _, s := range sessions {
		if s.Summary.Level == api.LevelError {
			suggest(s.Summary.Next[:min(1, len(s.Summary.Next))])
		}
	}
}

// notifyOnce gives a notice that many sessions share one line, as those of a copied .env are.
func notifyOnce(sessions []api.Session) {
	var notices []string
	names := map[string][]string{}
	for _, s := range sessions {
		for _, notice := range s.Notices {
			names[notice] = append(names[notice], s.Name)
			if len(names[notice]) == 1 {
				notices = append(notices, notice)
			}
		}
	}
	for _, notice := range notices {
		notify(strings.Join(names[notice], ", ") + ": " + notice)
	}
}

func age(since time.Time) string {
	switch d := time.Since(since); {
	case since.IsZero():
		return "-"
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, d/time.Second))
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}
