package schedule

import (
	"os"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // for machines without the tzdata package

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	os.Exit(m.Run())
}

func spec(cron, zone string) api.ScheduleSpec {
	return api.ScheduleSpec{Name: "nightly", Cron: cron, TimeZone: zone, Prompt: "tidy up"}
}

const layout = "2006-01-02T15:04"

func utc(s string) time.Time {
	at, err := time.Parse(layout, s)
	if err != nil {
		panic(err)
	}
	return at
}

func TestNext(t *testing.T) {
	// Each row is a start, then the firings that follow. 2027-01-01 is a Friday.
	for _, c := range [][3]string{
		{"*/20 9-17/8 * * *", "UTC", "2027-01-01T09:20 2027-01-01T09:40 2027-01-01T17:00"},
		{"@Daily", "Asia/Kolkata", "2027-01-01T00:00 2027-01-01T18:30 2027-01-02T18:30"},
		{"@hourly", "UTC", "2027-12-31T23:00 2028-01-01T00:00"},
		{"@weekly", "UTC", "2027-01-01T00:00 2027-01-03T00:00"},
		{"@monthly", "UTC", "2027-01-01T00:00 2027-02-01T00:00"},
		{"@yearly", "UTC", "2027-01-01T00:00 2028-01-01T00:00"},
		{"0 0 * * 5-7", "UTC", "2027-01-01T00:00 2027-01-02T00:00 2027-01-03T00:00 2027-01-08T00:00"},
		{" 05\t09 * FEB mon-tue ", "UTC", "2027-01-01T00:00 2027-02-01T09:05 2027-02-02T09:05 2027-02-08T09:05"},
		{"0 0 5 * mon", "UTC", "2027-01-01T00:00 2027-01-04T00:00 2027-01-05T00:00 2027-01-11T00:00"},
		{"0 0 */2 * mon", "UTC", "2027-01-01T00:00 2027-01-11T00:00 2027-01-25T00:00"},
		{"0 0 29 2 *", "UTC", "2027-01-01T00:00 2028-02-29T00:00 2032-02-29T00:00"},
		// Skipped times fire as the clock jumps; repeated ones the first time round.
		{"15,30 2 * * *", "America/New_York", "2027-03-13T12:00 2027-03-14T07:00 2027-03-15T06:15"},
		{"30 2 * * *", "Europe/Berlin", "2027-03-27T12:00 2027-03-28T01:00 2027-03-29T00:30"},
		{"30 1 * * *", "America/New_York", "2027-11-06T12:00 2027-11-07T05:30 2027-11-08T06:30"},
		{"30 2 * * *", "Europe/Berlin", "2027-10-30T12:00 2027-10-31T00:30 2027-11-01T01:30"},
		{"30 2 * * *", "Europe/Berlin", "2027-10-31T01:10 2027-11-01T01:30"},
	} {
		times := strings.Fields(c[2])
		for i, want := range times[1:] {
			if got := Next(spec(c[0], c[1]), utc(times[i])); !got.Equal(utc(want)) {
				t.Errorf("%q in %s after %s = %v, want %s", c[0], c[1], times[i], got.UTC(), want)
			}
		}
	}
}

func TestDailyFiresOnceOnEachLocalDay(t *testing.T) {
	zones := []string{"America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "America/Santiago", "Africa/Casablanca", "America/Havana"}
	rapid.Check(t, func(t *rapid.T) {
		daily := spec(rapid.StringMatching(`(0|15|45) [0-3] \* \* \*`).Draw(t, "cron"), rapid.SampledFrom(zones).Draw(t, "zone"))
		times, _ := timetableOf(daily)
		at := times.next(time.Date(rapid.IntRange(2020, 2045).Draw(t, "year"), 1, 1, 0, 0, 0, 0, time.UTC))
		for range 370 {
			next := times.next(at)
			if days := times.wallClock(next).Unix()/86400 - times.wallClock(at).Unix()/86400; days != 1 {
				t.Fatalf("%v follows %v", next, at)
			}
			at = next
		}
	})
}

func TestValidate(t *testing.T) {
	named := func(name string) api.ScheduleSpec { return api.ScheduleSpec{Name: name, Cron: "@daily", Prompt: "x"} }
	for _, c := range []struct {
		spec api.ScheduleSpec
		part string
	}{
		{spec("", ""), "needs 5 fields"},
		{spec("0 0 0 * * *", ""), "has 6"},
		{spec("@reboot", ""), "@hourly"},
		{spec("60 * * * *", ""), `minute "60" is not within 0-59`},
		{spec("0 0 0 * *", ""), "1-31"},
		{spec("0 0 L * *", ""), "day"},
		{spec("1,,2 * * * *", ""), "minute"},
		{spec("0 22-2 * * *", ""), "22-23,0-2"},
		{spec("5/10 * * * *", ""), "5-59/10"},
		{spec("*/0 * * * *", ""), "step of 1"},
		{spec("*/90 * * * *", ""), "larger than the field"},
		{spec("0 0 31 2 *", ""), "never fires"},
		{spec("@daily", "Mars/Olympus"), "time zone"},
		{api.ScheduleSpec{Name: "a", Cron: "@daily", Prompt: " "}, "no prompt"},
		{named(""), "cannot name"}, {named("../x"), "cannot name"}, {named("a/b"), "cannot name"},
		{named("-f"), "cannot name"}, {named(strings.Repeat("a", 300)), "cannot name"},
	} {
		if err := Validate(c.spec); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), c.part) || fault.From(err).Hint == "" {
			t.Errorf("%+v: %v", c.spec, err)
		}
	}
	if err := Validate(api.ScheduleSpec{Name: "Deps_2.x", Cron: "0 0 29 2 */7", Command: []string{"make"}}); err != nil {
		t.Error(err)
	}
}
