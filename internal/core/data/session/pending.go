package session

import (
	"os"
	"path/filepath"

	"tyba-sidecar/internal/core/data/store"
)

// Step is the right to create, remove or restore one session. Its file stays
// behind when the holder is killed, and so tells the next command to clean up.
type Step struct{ Lock *os.File }

func (s Store) stepFile(id string) string { return filepath.Join(s.Dir, "pending", id) }

// Begin waits for the right to take a step.
func (s Store) Begin(id string) (*Step, error) {
	return s.begin(id, func(path string) (*os.File, error) { return store.Lock(s.Request, path) })
}

// TryBegin is Begin that returns nil when another process is at work.
func (s Store) TryBegin(id string) (*Step, error) { return s.begin(id, store.TryLock) }

func (s Store) begin(id string, lock func(string) (*os.File, error)) (*Step, error) {
	for {
		file, err := lock(s.stepFile(id))
		if file == nil {
			return nil, err
		}
		// The last holder deletes the file, and a lock on that one excludes nobody.
		held, _ := file.Stat()
		if current, err := os.Stat(file.Name()); err == nil && os.SameFile(held, current) {
			return &Step{file}, nil
		}
		file.Close()
	}
}

// End lets go. A step that is not settled is taken up by the next command.
func (s *Step) End(settled bool) {
	if settled {
		_ = os.Remove(s.Lock.Name()) // left behind, it only costs a second look
	}
	s.Lock.Close()
}

// Pending lists the sessions with a step that has not ended.
func (s Store) Pending() []string {
	ids, _ := store.Names(filepath.Dir(s.stepFile("id")))
	return ids
}
