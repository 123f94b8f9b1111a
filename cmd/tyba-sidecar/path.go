package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
)

func (a *app) path() *cobra.Command {
	return a.onSession(a.reporting(&cobra.Command{
		Use:     "path NAME",
		Short:   "Print a session's folder",
		Example: `  cd "$(tyba-sidecar path fix-login)"`,
	}), func(ctx context.Context, r *core.Repo, session api.SessionParams) error {
		s, err := r.Get(ctx, session)
		return show(a, s.Path, err, func(path string) { fmt.Println(path) })
	})
}
