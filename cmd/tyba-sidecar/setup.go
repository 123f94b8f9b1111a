package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/overview"
	"tyba-sidecar/internal/core/run"
	"tyba-sidecar/internal/core/summary"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) setup() *cobra.Command {
	var params api.SetupParams
	var cancel bool
	cmd := &cobra.Command{Use: "setup NAME", Short: "Run a session's setup again, and show its output"}
	cmd.Flags().BoolVar(&cancel, "cancel", false, "end the running setup instead")
	fullAccessFlag(cmd, &params.ConfirmFullAccess)
	return a.onSession(a.reporting(cmd), func(ctx context.Context, r *workspace.Repo, session api.SessionParams) error {
		params.SessionParams = session
		if cancel {
			return a.showSession(run.CancelSetup(ctx, r, session))
		}
		return a.runSetup(ctx, r, params)
	})
}

func fullAccessFlag(cmd *cobra.Command, confirmed *bool) {
	cmd.Flags().BoolVar(confirmed, "full-access", false, "confirm that a script which has full access may run after an agent has worked here")
}

// confirming runs try, and once more if it needs a confirmation that the user gives.
func (a *app) confirming(ctx context.Context, confirmed *bool, try func() (api.Session, error)) (api.Session, error) {
	s, err := try()
	if fault.Is(err, fault.ConfirmFullAccess) && a.canAsk() {
		*confirmed, _ = confirm(ctx, err.Error()+". Run it?")
		if *confirmed {
			return try()
		}
		err = cmp.Or(ctx.Err(), err)
	}
	return s, err
}

func (a *app) runSetup(ctx context.Context, r *workspace.Repo, params api.SetupParams) error {
	session, out := params.SessionParams, os.Stdout
	if a.json {
		out = os.Stderr
	} else if a.canAsk() {
		if _, err := askApprovals(ctx, r, api.ReviewParams{Session: session.Session}, false); err != nil {
			return err
		}
	}
	defer a.attend(ctx, r, session.Session)()
	started, err := a.confirming(ctx, &params.ConfirmFullAccess, func() (api.Session, error) { return run.Setup(ctx, r, params) })
	if err != nil {
		return err
	}
	notify(started.Notices...)
	if started.Setup.State != api.SetupRunning {
		return show(a, started, nil, func(api.Session) {
			notify("there is nothing to set up: no " + api.SetupPath + ", and no command of your own")
		})
	}
	if err := run.FollowLog(ctx, r, api.LogParams{SessionParams: session}, out); ctx.Err() != nil {
		_, _ = run.CancelSetup(context.WithoutCancel(ctx), r, session)
		return err
	} else if err != nil {
		return err
	}
	s, err := overview.Get(ctx, r, session)
	if err := show(a, s, err, func(s api.Session) { notifyNew(started, s) }); err != nil {
		return err
	}
	return summary.SetupFailure(s)
}
