package core

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/session"
	"tyba-sidecar/internal/core/store"
)

// strays are the sessions that were made before the repository was moved here.
func (r *Repo) strays() (records []session.Record) {
	folders, _ := store.Names(filepath.Join(r.repo.CommonDir, "worktrees"))
	for _, folder := range folders {
		if id, ok := session.IDOf(folder); ok && !r.sessions.Has(id) {
			if record, err := r.lookUp(id); err == nil && !store.Exists(record.Repo.CommonDir) {
				records = append(records, record)
			}
		}
	}
	return records
}

// Relink takes over the sessions of a repository that was moved here, together
// with its approvals, settings and schedules.
func (r *Repo) Relink(ctx context.Context, _ api.InRepo) ([]api.Session, error) {
	for _, stray := range r.strays() {
		old := r.open(stray.Repo)
		records, _, err := old.sessions.All()
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			if err := r.adopt(old, record); err != nil {
				return nil, err
			}
		}
		for _, name := range []string{"approvals", "settings.json", "schedules", "cache"} {
			if !store.Exists(r.file(name)) || os.Remove(r.file(name)) == nil {
				_ = os.Rename(old.file(name), r.file(name)) // most repositories have only some
			}
		}
		if err := errors.Join(r.relinkSchedules(), store.RemoveAll(old.file("spares"))); err != nil {
			return nil, err
		}
	}
	return r.List(ctx, api.ListParams{})
}

func (r *Repo) adopt(old *Repo, before session.Record) error {
	record := before
	record.Repo, record.AheadKey = r.repo, ""
	h, err := r.handle(record)
	if err != nil {
		return err
	}
	h.stopAll()
	if err := h.private().Relocate(before.Repo.CommonDir); err != nil {
		return err
	}
	if record.Phase == session.Ready {
		if h.tree.Intact(record.Name) == nil {
			err = h.tree.Link()
		}
		if err == nil {
			record.Name, err = r.sessions.ClaimName(record.ID, record.Name, func(string) bool { return false })
		}
	}
	if err != nil {
		return err
	}
	if err := r.sessions.Create(record); err != nil {
		return err
	}
	return old.sessions.Disown(before)
}
