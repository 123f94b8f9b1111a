package core

import (
	"context"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/store"
)

// Settings returns the user's own commands and grants for the repository.
func (r *Repo) Settings(context.Context, api.InRepo) (api.RepoSettings, error) { return r.own() }

func (r *Repo) own() (own api.RepoSettings, err error) {
	err = store.IgnoreMissing(store.Read(r.file("settings.json"), &own))
	own.Repo = r.Path()
	return own, err
}

// UpdateSettings changes those that are given.
func (r *Repo) UpdateSettings(_ context.Context, p api.UpdateRepoParams) (own api.RepoSettings, err error) {
	err = store.Locked(r.file("settings.lock"), func() error {
		if own, err = r.own(); err != nil {
			return err
		}
		set(&own.SetupScript, p.SetupScript)
		set(&own.TeardownScript, p.TeardownScript)
		set(&own.FullAccess, p.FullAccess)
		set(&own.Credentials, p.Credentials)
		if strings.ContainsRune(own.SetupScript+own.TeardownScript, 0) {
			return fault.New(fault.Invalid, "a command cannot hold a NUL character").WithHint("take it out")
		}
		return store.WriteDurable(r.file("settings.json"), own)
	})
	return own, err
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
