package core

import (
	"context"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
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
	err = store.Locked(context.Background(), r.file("settings.lock"), func() error {
		if own, err = r.own(); err != nil {
			return err
		}
		setIfGiven(&own.SetupScript, p.SetupScript)
		setIfGiven(&own.TeardownScript, p.TeardownScript)
		setIfGiven(&own.FullAccess, p.FullAccess)
		setIfGiven(&own.Credentials, p.Credentials)
		if err := checkCommands(own.SetupScript, own.TeardownScript); err != nil {
			return err
		}
		return store.WriteDurable(r.file("settings.json"), own)
	})
	return own, err
}

func setIfGiven[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
