package lifecycle

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/host"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/spare"
	"tyba-sidecar/internal/core/workspace"
)

// choresDelay keeps the chores out of the way of the launch that follows `new`,
// and lets git's index become older than the files that it describes.
const choresDelay = 1100 * time.Millisecond

// spawnChores has the slow work done in the background, unless a host is
// already waiting to do it. Nothing depends on its success.
func spawnChores(r *workspace.Repo) {
	if queued, _ := store.TryLock(r.File("chores-queued.lock")); queued != nil {
		r.Report("starting the chores", host.Spawn(&ChoresJob{Repo: r.Git, Queued: queued}))
	}
}

// choresOverdue reports whether leftovers may have expired since they last ran.
func choresOverdue(m *workspace.Machine) bool {
	info, err := os.Stat(m.File("swept"))
	return err == nil && time.Since(info.ModTime()) > 24*time.Hour
}

// ChoresJob does a repository's slow work at a low priority: spares, the trash and expiry.
type ChoresJob struct {
	Repo   git.Repository
	Queued *os.File `json:"-"` // held until the work begins, so that no second host queues behind this one
}

// Run implements workspace.Job.
func (j *ChoresJob) Run(ctx context.Context, m *workspace.Machine) error {
	r := m.Repo(j.Repo)
	r.Report("the chores", doChores(ctx, r, j.Queued))
	return nil
}

func doChores(ctx context.Context, r *workspace.Repo, queued *os.File) error {
	lowerPriority()
	time.Sleep(choresDelay)
	if !store.Exists(r.Sessions.Dir) {
		return nil
	}
	return store.Locked(ctx, r.File("chores.lock"), func() error {
		queued.Close()
		Recover(ctx, r)
		records, _, err := r.Sessions.All()
		for _, record := range records {
			err = errors.Join(err, tidy(ctx, r, record))
		}
		_, fillErr := fillSpares(ctx, r, false)
		return errors.Join(err, fillErr, store.RemoveAll(r.File("doomed")), sweep(ctx, r.Machine))
	})
}

// lowerPriority takes effect on the whole group, since Linux would otherwise
// lower it for the calling thread alone.
func lowerPriority() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = syscall.Setpriority(syscall.PRIO_PGRP, 0, 19)
}

func tidy(ctx context.Context, r *workspace.Repo, record session.Record) error {
	s, err := r.Session(record)
	if err != nil {
		return err
	}
	refreshed := s.Folder.Path("settled")
	switch {
	case record.Phase == session.Ready && !store.Exists(refreshed) && s.Tree.FileCount() >= manyFiles && time.Since(record.CreatedAt) > time.Second:
		return errors.Join(s.Tree.RefreshIndex(ctx), store.WriteFile(refreshed, nil))
	case record.Phase == session.Removed && !record.Removal.Slimmed:
		return slim(ctx, s)
	}
	return nil
}

func slim(ctx context.Context, s *workspace.Session) error {
	return transit(ctx, s, func(*session.Transition) error {
		if s.Record.Phase != session.Removed {
			return nil
		}
		if err := s.Tree.Slim(ctx, s.Repo.File("doomed")); err != nil {
			return err
		}
		return s.Update(func(record *session.Record) { record.Removal.Slimmed = true })
	})
}

// sweep deletes what has expired in every repository, also those no longer in use.
func sweep(ctx context.Context, m *workspace.Machine) error {
	err := store.WriteFile(m.File("swept"), nil)
	for _, sessions := range m.Stores() {
		records, _, _ := sessions.All()
		for _, record := range records {
			unclaimed := record.Phase == session.Ahead && time.Since(record.CreatedAt) > spare.MaxAge
			if !unclaimed && !expired(record) {
				continue
			}
			s, openErr := m.Repo(record.Repo).Session(record)
			if openErr == nil && unclaimed {
				err = errors.Join(err, discardAhead(ctx, s))
			} else if openErr == nil && checkExpirable(s) == nil {
				err = errors.Join(err, expire(ctx, s))
			}
		}
		err = errors.Join(err, spare.Expire(filepath.Join(sessions.Dir, "spares")))
	}
	return err
}
