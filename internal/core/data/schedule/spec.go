// Package schedule keeps a repository's schedules, works out what is due, and
// puts the timer into the user's crontab. It never runs an agent.
package schedule

import (
	"strings"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
)

const longestName = 64

// Validate says what is wrong with a schedule, and how to put it right.
func Validate(spec api.ScheduleSpec) error {
	if !safeName(spec.Name) {
		return fault.New(fault.Invalid, "%.80q cannot name a schedule", spec.Name).
			WithHint("use up to %d letters, digits, '.', '-' and '_', starting with a letter or digit", longestName)
	}
	times, err := timetableOf(spec)
	switch {
	case err != nil:
		return err
	case times.next(time.Now()).IsZero():
		return fault.New(fault.Invalid, "the cron expression %q never fires", spec.Cron).
			WithHint("choose a day that its months have")
	case strings.TrimSpace(spec.Prompt) == "" && len(spec.Command) == 0:
		return fault.New(fault.Invalid, "the schedule has no prompt").WithHint("say what the agent should do")
	}
	return nil
}

// safeName holds for names that can be a file's, and the start of a session's.
func safeName(name string) bool {
	const punctuation = "._-"
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789" + punctuation
	return name != "" && len(name) <= longestName && strings.Trim(name, allowed) == "" && !strings.ContainsAny(name[:1], punctuation)
}

// Next is the first firing after a time, or zero if the schedule is invalid.
func Next(spec api.ScheduleSpec, after time.Time) time.Time {
	times, err := timetableOf(spec)
	if err != nil {
		return time.Time{}
	}
	return times.next(after)
}

// timetable is a cron expression in a time zone.
type timetable struct {
	cron cron
	zone *time.Location
}

func timetableOf(spec api.ScheduleSpec) (timetable, error) {
	expression, err := parseCron(spec.Cron)
	if err != nil {
		return timetable{}, fault.New(fault.Invalid, "%q is not a cron expression: %v", spec.Cron, err).
			WithHint(`write minute, hour, day, month and weekday, such as "30 9 * * mon-fri", or @daily`)
	}
	zone := time.Local
	if spec.TimeZone != "" {
		if zone, err = time.LoadLocation(spec.TimeZone); err != nil {
			return timetable{}, fault.New(fault.Invalid, "this machine knows no time zone %q", spec.TimeZone).
				WithHint("use a name such as Europe/Berlin or UTC; the tzdata package provides them")
		}
	}
	return timetable{expression, zone}, nil
}

func (t timetable) next(after time.Time) time.Time {
	wall := t.cron.next(t.wallClock(after))
	for ; !wall.IsZero(); wall = t.cron.next(wall) {
		if at := t.reaches(wall); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

func (t timetable) wallClock(at time.Time) time.Time {
	_, offset := at.In(t.zone).Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// reaches is when the zone's clocks first show wall, or jump over it. So a time
// that daylight saving repeats or skips fires once.
func (t timetable) reaches(wall time.Time) time.Time {
	at := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, t.zone)
	start, end := at.ZoneBounds()
	switch t.wallClock(at).Compare(wall) {
	case +1:
		return start
	case -1:
		return end
	}
	justBefore := start.Add(-time.Second)
	if earlier := justBefore.Add(wall.Sub(t.wallClock(justBefore))); earlier.Before(start) {
		return earlier
	}
	return at
}
