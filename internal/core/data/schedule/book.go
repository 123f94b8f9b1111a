package schedule

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
)

const extension = ".json"

// Book is the schedules of one repository: a folder with a record for each.
type Book struct {
	Dir     string
	Request context.Context // ends the waits for the book's lock
}

// Add validates and stores a new schedule. Unless Through is set, it starts now.
func (b Book) Add(entry Entry) error {
	if err := Validate(entry.Spec); err != nil {
		return err
	}
	if entry.Through.IsZero() {
		entry.Through = time.Now()
	}
	name := entry.Spec.Name
	return b.locked(func() error {
		if store.Exists(b.path(name)) {
			return fault.New(fault.Invalid, "there is already a schedule named %q", name).
				WithHint("choose another name, or remove that one first").
				Offering(api.ActionRemoveSchedule.With(api.Ref{}, name))
		}
		return store.WriteDurable(b.path(name), entry)
	})
}

// List returns the schedules that can be read, even beside an error for those
// that cannot, so that one record does not stop the others. A damaged one is
// listed as such, and never fires.
func (b Book) List() ([]Entry, error) {
	files, err := store.Names(b.Dir)
	var entries []Entry
	for _, file := range files {
		name, ok := strings.CutSuffix(file, extension)
		if !ok {
			continue
		}
		if entry, failure := b.Get(name); failure == nil {
			entries = append(entries, entry)
		} else if errors.Is(failure, store.ErrDamaged) {
			entries = append(entries, damaged(name))
		} else if !fault.Is(failure, fault.NotFound) {
			err = errors.Join(err, failure)
		}
	}
	return entries, err
}

func damaged(name string) Entry {
	last := api.ScheduleRun{Result: api.RunSkipped, Detail: "its record is damaged; remove it, and add it again"}
	return Entry{Spec: api.ScheduleSpec{Name: name}, Last: &last, Damaged: true}
}

// Remove deletes a schedule, and returns it as it was. A damaged one is set
// aside, since its prompt may still be legible.
func (b Book) Remove(name string) (entry Entry, err error) {
	err = b.locked(func() error {
		if entry, err = b.Get(name); errors.Is(err, store.ErrDamaged) {
			entry = damaged(name)
			return store.SetAside(b.path(name))
		} else if err != nil {
			return err
		}
		return os.Remove(b.path(name))
	})
	return entry, err
}

// Update changes a schedule while no other process can. If change fails, or
// changes nothing, nothing is written.
func (b Book) Update(name string, change func(*Entry) error) (entry Entry, err error) {
	err = b.locked(func() error {
		if entry, err = b.Get(name); err != nil {
			return err
		}
		return store.Update(b.path(name), &entry, store.WriteDurable, func() error { return change(&entry) })
	})
	return entry, err
}

// Get returns one schedule.
func (b Book) Get(name string) (entry Entry, err error) {
	if safeName(name) {
		err = store.Read(b.path(name), &entry)
	}
	if !safeName(name) || errors.Is(err, fs.ErrNotExist) {
		return entry, fault.New(fault.NotFound, "there is no schedule named %q", name).
			Offering(api.ActionListSchedules.Offer())
	} else if errors.Is(err, store.ErrDamaged) {
		return entry, fault.New(fault.Failed, "%w", err).WithHint("remove the schedule, and add it again").
			Offering(api.ActionRemoveSchedule.With(api.Ref{}, name))
	}
	return entry, err
}

func (b Book) path(name string) string { return filepath.Join(b.Dir, name+extension) }

func (b Book) locked(do func() error) error {
	return store.Locked(b.Request, filepath.Join(b.Dir, ".lock"), do)
}
