package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/run"
	"tyba-sidecar/internal/core/tty/terminal"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) attach() *cobra.Command {
	return a.onSession(&cobra.Command{
		Use:   "attach NAME",
		Short: `Join a session's terminal; Ctrl-\ detaches`,
	}, func(ctx context.Context, r *workspace.Repo, session api.SessionParams) error {
		client, err := run.Attach(ctx, r, session)
		if err != nil {
			return err
		}
		return join(ctx, client, session.Session)
	})
}

func join(ctx context.Context, client *terminal.Client, name string) error {
	outcome, err := client.Attach(ctx, os.Stdin, os.Stdout)
	if err != nil {
		return err
	} else if outcome.Detached {
		notify(fmt.Sprintf("detached; the agent goes on, and `tyba-sidecar attach %s` returns to it", name))
	}
	return passOn(outcome.ExitCode)
}
