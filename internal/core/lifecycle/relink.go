package lifecycle

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"tyba-sidecar/internal/core/data/schedule"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/run"
	"tyba-sidecar/internal/core/vcs/worktree"
	"tyba-sidecar/internal/core/workspace"
)

// Strays are the sessions that were made before the repository was moved here.
// Git knows the live ones by their folders; pins name the removed ones.
func Strays(r *workspace.Repo, pinned ...string) (records []session.Record) {
	folders, _ := store.Names(filepath.Join(r.Git.CommonDir, "worktrees"))
	for _, folder := range append(folders, pinned...) {
		if id, ok := session.IDOf(folder); ok && !r.Sessions.Has(id) {
			if record, err := r.Machine.LookUp(id); err == nil && !store.Exists(record.Repo.CommonDir) {
				records = append(records, record)
			}
		}
	}
	return records
}

// Relink takes over the sessions of a repository that was moved here, together
// with its approvals, settings and schedules.
func Relink(ctx context.Context, r *workspace.Repo) error {
	pinned, err := worktree.Pinned(ctx, r.Git)
	if err != nil {
		return err
	}
	for _, stray := range Strays(r, pinned...) {
		if err := takeOver(r, r.Machine.Repo(stray.Repo)); err != nil {
			return err
		}
	}
	return nil
}

// takeOver moves the sessions last, since they lead a second attempt to the rest.
func takeOver(r *workspace.Repo, old *workspace.Repo) error {
	if err := errors.Join(store.MakeDir(r.File()), store.RemoveAll(old.File("spares"))); err != nil {
		return err
	}
	for _, name := range []string{"approvals", "settings.json", "schedules", "cache"} {
		if !store.Exists(r.File(name)) || store.Exists(old.File(name)) && syscall.Rmdir(r.File(name)) == nil {
			_ = os.Rename(old.File(name), r.File(name)) // most repositories have only some
		}
	}
	records, _, err := old.Sessions.All()
	if err = errors.Join(err, relinkSchedules(r)); err != nil {
		return err
	}
	for _, record := range records {
		if err := adopt(r, old, record); err != nil {
			return err
		}
	}
	return nil
}

func adopt(r *workspace.Repo, old *workspace.Repo, before session.Record) error {
	record := before
	record.Repo, record.AheadKey = r.Git, ""
	s, err := r.Session(record)
	if err != nil {
		return err
	}
	run.StopAll(s)
	if err := s.Private().Relocate(); err != nil {
		return err
	}
	if record.Phase == session.Ready {
		if s.Tree.Intact(record.Name) == nil {
			err = s.Tree.Link()
		}
		if err == nil {
			record.Name, err = r.Sessions.ClaimName(record.ID, record.Name, func(string) bool { return false })
		}
	}
	if err != nil {
		return err
	}
	if err := r.Sessions.Create(record); err != nil {
		return err
	}
	return old.Sessions.Disown(before)
}

func relinkSchedules(r *workspace.Repo) error {
	entries, err := r.Book().List()
	for _, entry := range entries {
		if !store.Exists(entry.Checkout) {
			_, updateErr := r.Book().Update(entry.Spec.Name, func(entry *schedule.Entry) error {
				entry.Checkout = r.Checkout()
				return nil
			})
			err = errors.Join(err, updateErr)
		}
	}
	return err
}
