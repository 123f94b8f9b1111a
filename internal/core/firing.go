package core

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/schedule"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
)

// RunSchedule fires a schedule now. It fails if the run cannot start.
func (r *Repo) RunSchedule(ctx context.Context, p api.ScheduleParams) (api.Schedule, error) {
	entry, err := r.book().Get(p.Name)
	if err != nil {
		return api.Schedule{}, err
	}
	entry, err = r.fire(ctx, entry)
	return r.presentSchedule(entry), err
}

// RunDue fires what is due in every repository, and returns those schedules.
// However many processes call it, each firing happens once.
func RunDue(ctx context.Context) ([]api.Schedule, error) {
	m, err := locate()
	if err != nil {
		return nil, err
	}
	fired, err := []api.Schedule{}, m.mendTimer()
	for _, sessions := range m.stores() {
		book := schedule.Book{Dir: filepath.Join(sessions.Dir, "schedules"), Request: context.Background()}
		entries, listErr := book.List()
		err = errors.Join(err, listErr)
		for _, entry := range entries {
			due := false
			entry, claimErr := book.Update(entry.Spec.Name, func(entry *schedule.Entry) error { due = entry.Claim(time.Now()); return nil })
			err = errors.Join(err, claimErr)
			if claimErr == nil && due {
				fired = append(fired, fireDue(ctx, book, entry))
			}
		}
	}
	return fired, err
}

// fireDue reports a run that did not start as its result, since nobody is watching.
func fireDue(ctx context.Context, book schedule.Book, entry schedule.Entry) api.Schedule {
	r, err := Open(entry.Checkout)
	if err == nil && r.book() != book {
		err = fault.New(fault.NotRepository, "%s is now another repository", entry.Checkout)
	}
	if err != nil {
		entry, _ = noteRun(book, entry, api.ScheduleRun{At: time.Now(), Result: api.RunSkipped, Detail: fault.Sentence(err)})
		return asStored(entry)
	}
	entry, _ = r.fire(ctx, entry)
	return r.presentSchedule(entry)
}

func noteRun(book schedule.Book, entry schedule.Entry, run api.ScheduleRun) (schedule.Entry, error) {
	_, err := book.Update(entry.Spec.Name, func(stored *schedule.Entry) error { stored.Last = &run; return nil })
	entry.Last = &run
	return entry, err
}

func (r *Repo) fire(ctx context.Context, entry schedule.Entry) (schedule.Entry, error) {
	run := api.ScheduleRun{At: time.Now(), Result: api.RunSkipped}
	lock, err := r.claimRun(entry.Spec.Name)
	if err == nil {
		defer lock.Close()
		err = r.startScheduled(ctx, &entry, &run, lock)
	}
	if err != nil {
		run.Detail = fault.Sentence(err)
		if run.Result == api.RunRunning {
			run.Result = api.RunFailed // its session was made
		}
		entry, _ = noteRun(r.book(), entry, run)
	}
	return entry, err
}

func (r *Repo) claimRun(name string) (lock *os.File, err error) {
	err = store.Locked(context.Background(), r.file("schedule-runs.lock"), func() error {
		if store.Held(r.activeLock(name)) {
			return fault.New(fault.Busy, "the last run is still active").WithHint("wait for it, or stop its session")
		}
		lock, err = store.Lock(context.Background(), r.activeLock(name))
		return err
	})
	return lock, err
}

func (r *Repo) startScheduled(ctx context.Context, entry *schedule.Entry, run *api.ScheduleRun, lock *os.File) error {
	spec, request := entry.Spec, scheduledLaunch(entry.Spec)
	review, err := r.Review(ctx, api.ReviewParams{Base: spec.Base})
	if err = cmp.Or(err, r.CheckLaunch(ctx, request)); err != nil {
		return err
	}
	for _, file := range review.Files {
		if file.Path == api.SetupPath && file.State != api.FileApproved {
			return fault.New(fault.NeedsApproval, "the run did not start, because %s needs approval", file.Path).
				WithHint("run `tyba-sidecar approve` in %s", r.Path())
		}
	}
	h, err := r.create(ctx, api.CreateParams{Name: spec.Name + run.At.Format("-0102-1504"), Base: spec.Base})
	if err != nil {
		return err
	}
	run.Result, run.Session = api.RunRunning, h.record.Name
	if *entry, err = noteRun(r.book(), *entry, *run); err != nil {
		return err
	}
	_, err = h.startAgent(job{Launch: request, Kind: api.Scheduled, Schedule: spec.Name, FiredAt: run.At}, false, lock)
	return err
}

// conclusionLock outlasts the agent's, by the time that concludeScheduled takes.
func (h *handle) conclusionLock() string { return filepath.Join(string(h.folder), "conclusion.lock") }

// concludeScheduled stores the result of a run. One that changed nothing is
// removed; its log stays with the other removed sessions.
func (h *handle) concludeScheduled(ctx context.Context, j job, failure error, lock *os.File) error {
	defer lock.Close()
	run := api.ScheduleRun{At: j.FiredAt, Result: api.RunSucceeded, Session: h.record.Name}
	if ctx.Err() != nil {
		run.Result, run.Detail = api.RunFailed, "it was stopped"
	} else if failure != nil {
		run.Result, run.Detail = api.RunFailed, failure.Error()
	}
	if ctx.Err() == nil && !setupFellShort(h.record.Setup.State) && len(h.runs().Live(roleExec)) == 0 && h.changedNothing(ctx) {
		if err := h.remove(ctx, api.RemoveParams{}); err != nil {
			run.Detail = fault.Sentence(err)
		} else if run.Result == api.RunSucceeded {
			run.Result = api.RunUnchanged
		}
	}
	_, err := noteRun(h.book(), schedule.Entry{Spec: api.ScheduleSpec{Name: j.Schedule}}, run)
	return err
}

func (h *handle) changedNothing(ctx context.Context) bool {
	synced, syncErr := h.publish(ctx)
	head, headErr := h.tree.Head(ctx)
	changed, err := h.tree.Uncommitted(ctx)
	return errors.Join(syncErr, headErr, err) == nil && head.Commit == h.record.Base && len(changed)+len(synced.Notices)+len(synced.Stashes) == 0
}

func fireSchedules(ctx context.Context) {
	for wait := time.Second; ; wait = time.Until(time.Now().Truncate(time.Minute).Add(time.Minute)) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
			_, _ = RunDue(context.WithoutCancel(ctx)) // each schedule records its own result
		}
	}
}
