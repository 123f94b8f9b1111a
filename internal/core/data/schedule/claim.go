package schedule

import (
	"slices"
	"sort"
	"time"

	"tyba-sidecar/internal/core/api"
)

const (
	// correction is how far a clock must go back to count as having been wrong.
	// Cron draws the same line.
	correction = 3 * time.Hour
	keptSpans  = 32
)

// Entry is a schedule and how far it has come.
type Entry struct {
	Spec     api.ScheduleSpec `json:"spec"`
	Checkout string           `json:"checkout"`
	Through  time.Time        `json:"through"`        // every firing up to here is dealt with
	Fired    []span           `json:"fired,omitzero"` // lets Through follow a corrected clock
	Last     *api.ScheduleRun `json:"last,omitzero"`
	Damaged  bool             `json:"-"` // only its name is known
}

// span is a series of firings with none missed in between.
type span struct {
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
}

// Claim reports whether a firing is due, and marks it as dealt with. Of several
// that were missed only the latest counts. Call it within Book.Update, and save
// the entry even if nothing is due.
func (e *Entry) Claim(now time.Time) bool {
	times, err := timetableOf(e.Spec)
	if err != nil {
		return false
	}
	now = now.Round(0) // the monotonic reading would hide a change of the clock
	if e.Through.IsZero() || e.Through.Sub(now) > correction {
		e.Through = now
	}
	if first := times.next(e.Through); first.IsZero() || first.After(now) {
		return false
	}
	firing := times.latest(e.Through, now)
	e.Through = now
	if slices.ContainsFunc(e.Fired, func(s span) bool { return !firing.Before(s.First) && !firing.After(s.Last) }) {
		return false
	}
	if last := len(e.Fired) - 1; last >= 0 && times.next(e.Fired[last].Last).Equal(firing) {
		e.Fired[last].Last = firing
	} else {
		e.Fired = append(e.Fired[max(0, len(e.Fired)-keptSpans+1):], span{firing, firing})
	}
	return true
}

// latest is the last firing after from and up to now. There must be one.
func (t timetable) latest(from, now time.Time) time.Time {
	minutesAgo := func(n int) time.Time { return now.Add(-time.Duration(n) * time.Minute) }
	n := sort.Search(int(now.Sub(from)/time.Minute)+1, func(n int) bool { return !t.next(minutesAgo(n)).After(now) })
	return t.next(minutesAgo(n))
}
