package core

import (
	"cmp"
	"context"
	"errors"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/schedule"
	"tyba-sidecar/internal/core/data/store"
)

func (r *Repo) book() schedule.Book {
	return schedule.Book{Dir: r.file("schedules"), Request: context.Background()}
}

// activeLock is held from a firing until its run has been concluded.
func (r *Repo) activeLock(name string) string { return r.file("schedule-runs", name+".lock") }

func asStored(entry schedule.Entry) api.Schedule {
	return api.Schedule{ScheduleSpec: entry.Spec, Repo: entry.Checkout, Next: schedule.Next(entry.Spec, time.Now()), Last: entry.Last}
}

// presentSchedule shows a run whose host is gone as interrupted.
func (r *Repo) presentSchedule(entry schedule.Entry) api.Schedule {
	shown := asStored(entry)
	if last := entry.Last; last != nil && last.Result == api.RunRunning && !store.Held(r.activeLock(entry.Spec.Name)) {
		// The run may have just been concluded, so only a second look is sure.
		if again, err := r.book().Get(entry.Spec.Name); err == nil && again.Last != nil {
			shown.Last = again.Last
			if again.Last.Result == api.RunRunning && !store.Held(r.activeLock(entry.Spec.Name)) {
				shown.Last.Result = api.RunInterrupted
			}
		}
	}
	return shown
}

func scheduledLaunch(spec api.ScheduleSpec) api.Launch {
	return api.Launch{Agent: spec.Agent, Command: spec.Command, Prompt: spec.Prompt, Check: spec.Check, Headless: true}
}

// AddSchedule stores a schedule, once it is sure that its agent can run.
func (r *Repo) AddSchedule(ctx context.Context, p api.AddScheduleParams) (api.Schedule, error) {
	if err := schedule.Validate(p.ScheduleSpec); err != nil {
		return api.Schedule{}, err
	}
	_, err := r.resolve(ctx, p.Base)
	if err = cmp.Or(err, r.CheckLaunch(ctx, scheduledLaunch(p.ScheduleSpec))); err != nil {
		return api.Schedule{}, err
	}
	entry := schedule.Entry{Spec: p.ScheduleSpec, Checkout: r.Path()}
	return r.presentSchedule(entry), r.book().Add(entry)
}

// Schedules lists the schedules with their next time and last result.
func (r *Repo) Schedules(context.Context, api.InRepo) ([]api.Schedule, error) {
	entries, err := r.book().List()
	listed := []api.Schedule{}
	for _, entry := range entries {
		listed = append(listed, r.presentSchedule(entry))
	}
	return listed, err
}

// RemoveSchedule deletes a schedule. A run that is active goes on.
func (r *Repo) RemoveSchedule(_ context.Context, p api.ScheduleParams) (api.Schedule, error) {
	entry, err := r.book().Remove(p.Name)
	if err != nil {
		return api.Schedule{}, err
	}
	return r.presentSchedule(entry), nil
}

func (r *Repo) relinkSchedules() error {
	entries, err := r.book().List()
	for _, entry := range entries {
		if !store.Exists(entry.Checkout) {
			_, updateErr := r.book().Update(entry.Spec.Name, func(entry *schedule.Entry) error { entry.Checkout = r.Path(); return nil })
			err = errors.Join(err, updateErr)
		}
	}
	return err
}
