package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
)

func (a *app) diff() *cobra.Command {
	return a.onSession(a.reporting(&cobra.Command{
		Use:   "diff NAME",
		Short: "Show all that a session changed, uncommitted and untracked work too",
	}), func(ctx context.Context, r *core.Repo, session api.SessionParams) error {
		switch {
		case a.json:
			diff, err := r.Diff(ctx, session)
			return show(a, diff, err, nil)
		case isTerminal(os.Stdout):
			return page(ctx, r, session)
		}
		return r.Patch(ctx, session, false, os.Stdout)
	})
}

// page starts the pager as git would, in the user's folder and never the worktree.
func page(ctx context.Context, r *core.Repo, session api.SessionParams) error {
	command, err := r.Pager(ctx)
	if err != nil {
		return err
	}
	pager := exec.Command("/bin/sh", "-c", cmp.Or(command, "cat"))
	pager.Dir, pager.Stdout, pager.Stderr = r.Path(), os.Stdout, os.Stderr
	pager.Env = append([]string{"LESS=FRX", "LV=-c"}, os.Environ()...)
	input, err := pager.StdinPipe()
	if err != nil {
		return err
	}
	if err := pager.Start(); err != nil {
		return err
	}
	if err = r.Patch(ctx, session, true, input); errors.Is(err, syscall.EPIPE) {
		err = nil // the user has seen enough
	}
	input.Close()
	return cmp.Or(err, pager.Wait())
}
