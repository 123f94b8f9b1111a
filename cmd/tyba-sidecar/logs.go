package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
)

func (a *app) logs() *cobra.Command {
	var params api.LogParams
	var follow bool
	cmd := a.reporting(&cobra.Command{Use: "logs NAME", Short: "Print the log of setup and teardown, or of a headless run"})
	cmd.Flags().BoolVar(&params.Agent, "agent", false, "the last headless run's")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run has ended")
	cmd.MarkFlagsMutuallyExclusive("follow", "json")
	return a.onSession(cmd, func(ctx context.Context, r *core.Repo, session api.SessionParams) error {
		params.SessionParams = session
		if follow {
			return r.FollowLog(ctx, params, os.Stdout)
		}
		log, err := r.Log(ctx, params)
		return show(a, log, err, func(log api.Log) {
			fmt.Print(log.Text)
			if log.Text == "" && isTerminal(os.Stdout) {
				notify("the log is empty; only setup, teardown and headless runs are logged")
			}
		})
	})
}
