package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/disk"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/spare"
	"tyba-sidecar/internal/core/workspace"
)

// This file bounds the disk space that the product takes, and tells how much that is.

const (
	// cacheLimit is what one repository's caches may take before its downloads are deleted.
	cacheLimit = 10 * disk.GiB
	// trashLimit is what all removed sessions may take before the oldest expire early.
	trashLimit = 10 * disk.GiB
)

// downloads are the folders of a cache to which no worktree points, so that a tool simply fetches them again.
var downloads = []string{"npm", "go-build", "pip", "composer", "node-gyp", "yarn", "pypoetry/cache", "pypoetry/artifacts"}

// cachesOf lists the folders in which a repository's sessions share what they download.
func cachesOf(sessions session.Store) []string {
	return []string{filepath.Join(sessions.Dir, "cache"), filepath.Join(sessions.Dir, "pnpm-store")}
}

// doom moves folders out of the way at once, and then deletes them.
func doom(sessions session.Store, dirs ...string) (err error) {
	doomed := filepath.Join(sessions.Dir, "doomed")
	for _, dir := range dirs {
		if store.Exists(dir) {
			err = errors.Join(err, store.MakeDir(doomed), os.Rename(dir, filepath.Join(doomed, session.NewID())))
		}
	}
	return errors.Join(err, store.RemoveAll(doomed))
}

// dropUnusedCaches deletes the caches of a repository whose last session has expired.
func dropUnusedCaches(sessions session.Store) error {
	if ids, err := store.Names(sessions.Records()); err != nil || len(ids) > 0 || len(sessions.Pending()) > 0 {
		return err
	}
	return doom(sessions, cachesOf(sessions)...)
}

// trimCaches deletes the downloads in caches that have outgrown limit, unless a command may be using them.
func trimCaches(sessions session.Store, limit disk.Bytes) error {
	caches := cachesOf(sessions)
	if disk.Usage(caches...) <= limit {
		return nil
	}
	records, _, err := sessions.All()
	if err != nil || slices.ContainsFunc(records, func(record session.Record) bool {
		runs := sessions.Folder(record.ID).Runs()
		names, _ := store.Names(runs) // A session that has run nothing has no such folder.
		return slices.ContainsFunc(names, func(name string) bool { return store.Held(filepath.Join(runs, name)) })
	}) {
		return err
	}
	var dirs []string
	for _, name := range downloads {
		// A session can write to the cache, and so could make a folder of it lead elsewhere.
		if dir := filepath.Join(caches[0], name); store.Real(dir) == dir {
			dirs = append(dirs, dir)
		}
	}
	return doom(sessions, dirs...)
}

// removedSessions lists those of every repository, the oldest removal first.
func removedSessions(m *workspace.Machine) (removed []session.Record) {
	for _, sessions := range m.Stores() {
		records, _, _ := sessions.All() // What cannot be read is left alone.
		removed = append(removed, records...)
	}
	removed = slices.DeleteFunc(removed, func(record session.Record) bool { return record.Phase != session.Removed })
	slices.SortFunc(removed, func(a, b session.Record) int { return a.Removal.At.Compare(b.Removal.At) })
	return removed
}

// DiskUse tells what the spares, the caches and the trash of all repositories take, and what bounds each.
func DiskUse(_ context.Context, m *workspace.Machine) []api.Check {
	var meter disk.Meter
	var caches, spares, trash disk.Bytes
	spareCount, removed := 0, removedSessions(m)
	for _, sessions := range m.Stores() {
		caches += meter.Add(cachesOf(sessions)...)
		// Each was measured when it was made, and walking them all again would take seconds.
		all := spare.List(filepath.Join(sessions.Dir, "spares"))
		ids, _ := store.Names(filepath.Join(sessions.Dir, "ahead")) // Most repositories have none.
		for _, id := range ids {
			all = append(all, spare.Spare(sessions.Folder(id)))
		}
		for _, one := range all {
			if built, offered := one.Offered(); offered && built.Size > 0 {
				spares += built.Size
			} else {
				spares += meter.Add(string(one))
			}
		}
		spareCount += len(all)
	}
	for _, record := range removed {
		trash += meter.Add(m.File("sessions", record.ID))
	}
	spareBound := fmt.Sprintf("unless you set spare.count, a repository's stay within %d%% of the free space", spare.DiskShare)
	if disk.CanShare(m.Data) {
		spareBound = "reflinks make that less on this file system; " + spareBound
	}
	cacheBound := fmt.Sprintf("a repository's downloads are deleted above %s, and all when its last session expires", cacheLimit)
	trashBound := fmt.Sprintf("each is kept for 7 days, or for less above %s if it had no uncommitted work", trashLimit)
	return []api.Check{
		{Name: "spares", OK: true, Detail: fmt.Sprintf("%s (spares: %d); %s", spares, spareCount, spareBound)},
		{Name: "caches", OK: true, Detail: fmt.Sprintf("%s; %s", caches, cacheBound)},
		{Name: "trash", OK: true, Detail: fmt.Sprintf("%s (removed sessions: %d); %s", trash, len(removed), trashBound)},
	}
}

// trimTrash lets removed sessions expire early, until the trash is within its limit.
func trimTrash(ctx context.Context, m *workspace.Machine) (err error) {
	size := func(record session.Record) disk.Bytes { return disk.Usage(m.File("sessions", record.ID)) }
	for _, record := range surplus(removedSessions(m), size, time.Now()) {
		s, openErr := m.Repo(record.Repo).Session(record)
		if openErr != nil || checkExpirable(s) != nil {
			continue
		}
		err = errors.Join(err, tryTransit(ctx, s, func(*session.Transition) error {
			if s.Record.Phase != session.Removed || !s.Record.Removal.At.Equal(record.Removal.At) {
				return nil // It has been restored meanwhile.
			}
			return forget(ctx, s.Repo, s.Record)
		}))
	}
	return err
}

// surplus chooses the oldest of the removed sessions, as many as it takes to get within
// trashLimit. One that had work to lose, or that was removed within a day, is never among them.
func surplus(removed []session.Record, size func(session.Record) disk.Bytes, now time.Time) (chosen []session.Record) {
	sizes, total := make([]disk.Bytes, len(removed)), disk.Bytes(0)
	for i, record := range removed {
		sizes[i] = size(record)
		total += sizes[i]
	}
	for i, record := range removed {
		if total > trashLimit && record.Removal.Clean && now.Sub(record.Removal.At) > 24*time.Hour {
			chosen, total = append(chosen, record), total-sizes[i]
		}
	}
	return chosen
}
