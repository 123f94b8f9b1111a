package checkpoint

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Moment is a time on the clock that dates files, which can lag behind the ordinary one.
type Moment struct{ time.Time }

// Now reads that clock.
func Now() Moment {
	var now unix.Timespec
	_ = unix.ClockGettime(fileClock, &now) // The clock exists, and the argument is valid.
	return Moment{time.Unix(now.Unix())}
}

// Backdate takes out of a state what changed after a moment, and puts in what an earlier state has instead.
//
// A key is never held up for a checkpoint, so the one before a turn is taken
// while the agent starts on it. This keeps a quick agent's work out of it.
func (s Store) Backdate(state, earlier State, to Moment) State {
	if state.Head != earlier.Head || !slices.Equal(state.Staged, earlier.Staged) {
		for _, name := range []string{"index", "HEAD", "logs/HEAD"} {
			if changed, exists := changedAt(filepath.Join(s.Tree.Admin(), name)); exists && !changed.Before(to.Time) {
				return earlier
			}
		}
	}
	files, before := byPath(state.Files), byPath(earlier.Files)
	for _, file := range slices.Concat(state.Files, earlier.Files) {
		if files[file.Path].sameAs(before[file.Path]) || !s.changedSince(file.Path, to) {
			continue
		}
		delete(files, file.Path)
		if old, known := before[file.Path]; known {
			files[file.Path] = old
		}
	}
	state.Files = slices.Collect(maps.Values(files))
	sortFiles(state.Files)
	return state
}

// changedSince dates a deletion by the nearest folder that is left.
func (s Store) changedSince(name Path, moment Moment) bool {
	for path := filepath.Join(s.Tree.Path, string(name)); ; path = filepath.Dir(path) {
		if changed, exists := changedAt(path); exists {
			return !changed.Before(moment.Time)
		}
	}
}

func changedAt(path string) (changed time.Time, exists bool) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	return time.Unix(stat.Ctim.Unix()), err == nil
}
