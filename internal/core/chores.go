package core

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
	"tyba-sidecar/internal/core/vcs/spare"
)

// choresDelay keeps the chores out of the way of the launch that follows `new`,
// and lets git's index become older than the files that it describes.
const choresDelay = 1100 * time.Millisecond

// spawnChores has the slow work done in the background, unless a host is
// already waiting to do it. Nothing depends on its success.
func (r *Repo) spawnChores() {
	if queued, _ := store.TryLock(r.file("chores-queued.lock")); queued != nil {
		defer queued.Close()
		_ = host.Spawn(job{Role: roleChores, Repo: r.repo}, queued)
	}
}

// choresOverdue reports whether leftovers may have expired since they last ran.
func (m *machine) choresOverdue() bool {
	info, err := os.Stat(m.data("swept"))
	return err == nil && time.Since(info.ModTime()) > 24*time.Hour
}

func (r *Repo) hostChores(ctx context.Context, queued *os.File) error {
	lowerPriority()
	time.Sleep(choresDelay)
	if !store.Exists(r.sessions.Dir) {
		return nil
	}
	return store.Locked(context.Background(), r.file("chores.lock"), func() error {
		queued.Close()
		r.recoverSteps(ctx)
		records, _, err := r.sessions.All()
		for _, record := range records {
			err = errors.Join(err, r.tidy(ctx, record))
		}
		_, fillErr := r.fillSpares(ctx, false)
		return errors.Join(err, fillErr, store.RemoveAll(r.file("doomed")), r.sweep(ctx))
	})
}

// lowerPriority takes effect on the whole group, since Linux would otherwise
// lower it for the calling thread alone.
func lowerPriority() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = syscall.Setpriority(syscall.PRIO_PGRP, 0, 19)
}

func (r *Repo) tidy(ctx context.Context, record session.Record) error {
	h, err := r.handle(record)
	if err != nil {
		return err
	}
	settled := filepath.Join(string(h.folder), "settled")
	switch {
	case record.Phase == session.Ready && !store.Exists(settled) && h.tree.FileCount() >= manyFiles && time.Since(record.CreatedAt) > time.Second:
		return errors.Join(h.tree.RefreshIndex(ctx), store.WriteFile(settled, nil))
	case record.Phase == session.Removed && !record.Removal.Slimmed:
		return h.slim(ctx)
	}
	return nil
}

func (h *handle) slim(ctx context.Context) error {
	return h.nextStep(ctx, h.sessions.Begin, func(*session.Step) error {
		if h.record.Phase != session.Removed {
			return nil
		}
		if err := h.tree.Slim(ctx, h.file("doomed")); err != nil {
			return err
		}
		return h.update(func(record *session.Record) { record.Removal.Slimmed = true })
	})
}

// sweep deletes what has expired in every repository, also those no longer in use.
func (m *machine) sweep(ctx context.Context) error {
	err := store.WriteFile(m.data("swept"), nil)
	for _, sessions := range m.stores() {
		records, _, _ := sessions.All()
		for _, record := range records {
			unclaimed := record.Phase == session.Ahead && time.Since(record.CreatedAt) > spare.MaxAge
			if !unclaimed && !expired(record) {
				continue
			}
			h, openErr := m.open(record.Repo).handle(record)
			if openErr == nil && unclaimed {
				err = errors.Join(err, h.discardAhead(ctx))
			} else if openErr == nil && h.checkExpirable() == nil {
				err = errors.Join(err, h.expire(ctx))
			}
		}
		err = errors.Join(err, spare.Expire(filepath.Join(sessions.Dir, "spares")))
	}
	return err
}
