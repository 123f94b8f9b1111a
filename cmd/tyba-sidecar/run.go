package main

import (
	"context"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/run"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) runApp() *cobra.Command {
	var params api.RunParams
	cmd := &cobra.Command{
		Use:   "run NAME",
		Short: "Start the session's app with " + api.RunPath + ", and return",
		Example: `  tyba-sidecar run fix-login && tyba-sidecar logs fix-login --run --follow
  tyba-sidecar run fix-login --stop`,
	}
	cmd.Flags().BoolVar(&params.Stop, "stop", false, "end the app instead")
	fullAccessFlag(cmd, &params.ConfirmFullAccess)
	return a.onSession(a.reporting(cmd), func(ctx context.Context, r *workspace.Repo, session api.SessionParams) error {
		params.SessionParams = session
		try := func() (api.Session, error) { return run.App(ctx, r, params) }
		s, err := a.consenting(ctx, r, session.Session, &params.ConfirmFullAccess, try)
		return show(a, s, err, func(s api.Session) {
			if !s.App.Running {
				say("The app of %s is stopped.", s.Name)
				return
			}
			say("The app of %s is running.", s.Name)
			suggest([]api.Offer{api.ActionRunLog.On(s.Ref()), api.ActionOpenServer.On(s.Ref())})
		})
	})
}
