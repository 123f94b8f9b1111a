package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/integrate"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) diff() *cobra.Command {
	return a.onSession(a.reporting(&cobra.Command{
		Use:   "diff NAME",
		Short: "Show all that a session changed, uncommitted and untracked work too",
	}), func(ctx context.Context, r *workspace.Repo, session api.SessionParams) error {
		switch {
		case a.json:
			diff, err := integrate.Diff(ctx, r, session)
			return show(a, diff, err, nil)
		case isTerminal(os.Stdout):
			return page(ctx, r, session)
		}
		return integrate.Patch(ctx, r, session, false, os.Stdout)
	})
}

// page starts the pager as git would, in the user's folder and never the worktree.
func page(ctx context.Context, r *workspace.Repo, session api.SessionParams) error {
	command, err := integrate.Pager(ctx, r)
	if err != nil {
		return err
	}
	pager := exec.Command("/bin/sh", "-c", cmp.Or(command, "cat"))
	pager.Dir, pager.Stdout, pager.Stderr = r.Checkout(), os.Stdout, os.Stderr
	pager.Env = append([]string{"LESS=FRX", "LV=-c"}, os.Environ()...)
	input, err := pager.StdinPipe()
	if err != nil {
		return err
	}
	if err := pager.Start(); err != nil {
		return err
	}
	if err = integrate.Patch(ctx, r, session, true, input); errors.Is(err, syscall.EPIPE) {
		err = nil // the user has seen enough
	}
	input.Close()
	return cmp.Or(err, pager.Wait())
}
