package lifecycle

import (
	"path/filepath"
	"testing"
	"time"

	"tyba-sidecar/internal/core/data/disk"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/testenv"
)

func TestALargeTrashLosesOnlyItsOldestCleanSessions(t *testing.T) {
	now := time.Now()
	removed := func(id string, hours time.Duration, clean bool) session.Record {
		return session.Record{ID: id, Removal: &session.Removal{At: now.Add(-hours * time.Hour), Clean: clean}}
	}
	trash := []session.Record{removed("w", 90, false), removed("a", 80, true), removed("b", 70, true), removed("t", 2, true)}
	for each, want := range map[disk.Bytes]string{trashLimit / 4: "", trashLimit / 3: "a", trashLimit: "ab"} {
		got := ""
		for _, record := range surplus(trash, func(session.Record) disk.Bytes { return each }, now) {
			got += record.ID
		}
		if got != want {
			t.Errorf("with %s each, %q went; want %q", each, got, want)
		}
	}
}

func TestALargeCacheKeepsWhatWorktreesPointTo(t *testing.T) {
	sessions := session.Store{Dir: store.Real(t.TempDir()), Folders: t.TempDir(), Request: t.Context()}
	download, python := filepath.Join(sessions.Dir, "cache/npm/a"), filepath.Join(sessions.Dir, "cache/toolchains/python")
	record := session.Record{ID: session.NewID(), Phase: session.Ready}
	testenv.Must(t, store.WriteFile(download, []byte("a")))
	testenv.Must(t, store.WriteFile(python, []byte("b")))
	testenv.Must(t, sessions.Create(record))
	expect := func(when string, wantDownload, wantPython bool) {
		if store.Exists(download) != wantDownload || store.Exists(python) != wantPython {
			t.Errorf("%s: download %v, toolchain %v", when, store.Exists(download), store.Exists(python))
		}
	}

	testenv.Must(t, trimCaches(sessions, disk.MiB))
	testenv.Must(t, dropUnusedCaches(sessions))
	expect("within the limit", true, true)

	run, err := store.TryLock(filepath.Join(sessions.Folder(record.ID).Runs(), "exec-1"))
	testenv.Must(t, err)
	testenv.Must(t, trimCaches(sessions, 0))
	expect("while a command runs", true, true)

	run.Close()
	testenv.Must(t, trimCaches(sessions, 0))
	expect("above the limit", false, true)

	testenv.Must(t, sessions.Delete(record.ID))
	testenv.Must(t, dropUnusedCaches(sessions))
	expect("after the last session", false, false)
}
