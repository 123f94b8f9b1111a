package schedule

import (
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/testenv"
)

func TestClaim(t *testing.T) {
	// An hourly schedule, added at 00:30. A + marks the readings of the clock that fire.
	for name, readings := range map[string]string{
		"on time":           "2027-01-01T00:59 +2027-01-01T01:00 2027-01-01T01:00 2027-01-01T01:59 +2027-01-01T02:01",
		"after a sleep":     "+2027-01-09T07:30 2027-01-09T07:31 +2027-01-09T08:00",
		"set back a little": "+2027-01-01T03:30 2027-01-01T01:30 2027-01-01T02:00 2027-01-01T03:00 +2027-01-01T04:00",
		"set back far": "+2027-01-01T01:00 +2027-01-01T02:00 +2027-01-01T03:00 +2027-01-01T04:00 +2027-01-01T05:00 " +
			"2027-01-01T00:40 2027-01-01T01:00 2027-01-01T05:00 +2027-01-01T06:00",
		"ahead, then corrected": "+2027-01-01T01:00 +2035-06-01T12:10 +2035-06-01T13:00 2027-01-01T01:20 +2027-01-01T02:00",
		"1970, then corrected":  "+2027-01-01T01:00 1970-01-01T00:01 2027-01-01T01:20 +2027-01-01T02:00",
	} {
		entry := Entry{Spec: spec("@hourly", "UTC"), Through: utc("2027-01-01T00:30")}
		for _, reading := range strings.Fields(readings) {
			if now, want := strings.CutPrefix(reading, "+"); entry.Claim(utc(now)) != want {
				t.Errorf("%s: wrong at %s", name, reading)
			}
		}
	}
}

func TestNoFiringRepeatsHoweverTheClockMoves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now := utc("2027-01-01T00:30")
		entry, fired := Entry{Spec: spec("@hourly", "UTC"), Through: now}, map[time.Time]bool{}
		for _, minutes := range rapid.SliceOfN(rapid.IntRange(-600, 600), keptSpans, keptSpans).Draw(t, "moves") {
			now = now.Add(time.Duration(minutes) * time.Minute)
			if entry.Claim(now) {
				if fired[now.Truncate(time.Hour)] {
					t.Fatalf("fired again at %v", now)
				}
				fired[now.Truncate(time.Hour)] = true
			}
		}
	})
}

func newBook(t *testing.T) Book {
	book := Book{Dir: t.TempDir() + "/schedules", Request: t.Context()}
	testenv.Must(t, book.Add(Entry{Spec: spec("@hourly", "UTC")}))
	return book
}

func TestManyCallersFireOnce(t *testing.T) {
	book, now := newBook(t), time.Now().Add(time.Hour)
	var fired atomic.Int32
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			if _, err := book.Update("nightly", func(e *Entry) error {
				if e.Claim(now) {
					fired.Add(1)
				}
				return nil
			}); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if fired.Load() != 1 {
		t.Errorf("fired %d times", fired.Load())
	}
}

func TestUpdateWritesOnlyAChangeThatSucceeded(t *testing.T) {
	book := newBook(t)
	before, _ := os.Stat(book.path("nightly"))
	_, err := book.Update("nightly", func(*Entry) error { return nil })
	testenv.Must(t, err)
	if _, err := book.Update("nightly", func(e *Entry) error { e.Checkout = "x"; return os.ErrClosed }); !errors.Is(err, os.ErrClosed) {
		t.Errorf("error = %v", err)
	}
	if after, _ := os.Stat(book.path("nightly")); !os.SameFile(before, after) {
		t.Error("the record was replaced")
	}
}

func TestBook(t *testing.T) {
	book := newBook(t)
	if err := book.Add(Entry{Spec: spec("@daily", "")}); !fault.Is(err, fault.Invalid) {
		t.Errorf("adding a taken name: %v", err)
	}
	for _, name := range []string{"absent", "../schedules/nightly"} {
		if _, err := book.Remove(name); !fault.Is(err, fault.NotFound) {
			t.Errorf("removing %s: %v", name, err)
		}
	}
	testenv.Must(t, os.WriteFile(book.path("damaged"), []byte("{"), 0o600))
	if entries, err := book.List(); len(entries) != 2 || !entries[0].Damaged || err != nil {
		t.Errorf("beside a damaged record: %v, %v", entries, err)
	}
	_, err := book.Remove("damaged")
	testenv.Must(t, err)
	if entry, err := book.Remove("nightly"); err != nil || entry.Spec.Cron != "@hourly" {
		t.Errorf("removed %+v, %v", entry, err)
	}
	if entries, err := book.List(); len(entries) > 0 || err != nil {
		t.Errorf("left %v, %v", entries, err)
	}
}
