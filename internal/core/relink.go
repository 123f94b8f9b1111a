package core

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// strays are the sessions that were made before the repository was moved here.
// Git knows the live ones by their folders; pins name the removed ones.
func (r *Repo) strays(pinned ...string) (records []session.Record) {
	folders, _ := store.Names(filepath.Join(r.repo.CommonDir, "worktrees"))
	for _, folder := range append(folders, pinned...) {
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
	pinned, err := worktree.Pinned(ctx, r.repo)
	if err != nil {
		return nil, err
	}
	for _, stray := range r.strays(pinned...) {
		if err := r.takeOver(r.open(stray.Repo)); err != nil {
			return nil, err
		}
	}
	return r.List(ctx, api.ListParams{})
}

// takeOver moves the sessions last, since they lead a second attempt to the rest.
func (r *Repo) takeOver(old *Repo) error {
	if err := errors.Join(store.MakeDir(r.file()), store.RemoveAll(old.file("spares"))); err != nil {
		return err
	}
	for _, name := range []string{"approvals", "settings.json", "schedules", "cache"} {
		if !store.Exists(r.file(name)) || store.Exists(old.file(name)) && syscall.Rmdir(r.file(name)) == nil {
			_ = os.Rename(old.file(name), r.file(name)) // most repositories have only some
		}
	}
	records, _, err := old.sessions.All()
	if err = errors.Join(err, r.relinkSchedules()); err != nil {
		return err
	}
	for _, record := range records {
		if err := r.adopt(old, record); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) adopt(old *Repo, before session.Record) error {
	record := before
	record.Repo, record.AheadKey = r.repo, ""
	h, err := r.handle(record)
	if err != nil {
		return err
	}
	h.stopAll()
	if err := h.private().Relocate(); err != nil {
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
