package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// set holds the numbers that a field allows, one bit each.
type set uint64

func (s set) has(n int) bool { return s&(1<<n) != 0 }

// cron is an expression as Debian's cron reads it. The cronexpr library differs:
// it drops Sunday from 5-7, and takes */2 for a restriction of the day.
type cron struct {
	minutes, hours, days, months, weekdays set
	eitherDay                              bool // a day or a weekday is enough, as neither starts with *
}

type field struct {
	name      string
	low, high int
	names     string // of low and the numbers after it
}

func parseCron(expression string) (cron, error) {
	words := strings.Fields(strings.ToLower(expression))
	if len(words) == 1 && words[0][0] == '@' {
		spelled, ok := map[string]string{
			"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
			"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
		}[words[0]]
		if !ok {
			return cron{}, fmt.Errorf("%q is none of @hourly, @daily, @weekly, @monthly and @yearly", words[0])
		}
		words = strings.Fields(spelled)
	}
	fields := [...]field{
		{"minute", 0, 59, ""}, {"hour", 0, 23, ""}, {"day", 1, 31, ""},
		{"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
		{"weekday", 0, 7, "sun mon tue wed thu fri sat"},
	}
	if len(words) != len(fields) {
		return cron{}, fmt.Errorf("it needs %d fields, and has %d", len(fields), len(words))
	}
	c := cron{eitherDay: words[2][0] != '*' && words[4][0] != '*'}
	for i, into := range []*set{&c.minutes, &c.hours, &c.days, &c.months, &c.weekdays} {
		for part := range strings.SplitSeq(words[i], ",") {
			numbers, err := fields[i].parse(part)
			if err != nil {
				return cron{}, fmt.Errorf("the %s %w", fields[i].name, err)
			}
			*into |= numbers
		}
	}
	c.weekdays |= c.weekdays >> 7 // 7 is Sunday too
	return c, nil
}

// parse reads N, N-M or *. The last two may end in /STEP.
func (f field) parse(part string) (numbers set, err error) {
	span, every, stepped := strings.Cut(part, "/")
	from, to, ranged := strings.Cut(span, "-")
	if !ranged {
		to = from
	}
	first, last, step := f.number(from), f.number(to), uint64(1)
	if span == "*" {
		first, last, ranged = f.low, f.high, true
	}
	if stepped {
		step, err = strconv.ParseUint(every, 10, 16)
	}
	switch {
	case min(first, last) < f.low || max(first, last) > f.high:
		return 0, fmt.Errorf("%q is not within %d-%d", part, f.low, f.high)
	case first > last:
		return 0, fmt.Errorf("%q runs backwards, so write it as %d-%d,%d-%d", part, first, f.high, f.low, last)
	case stepped && !ranged:
		return 0, fmt.Errorf("%q has a step but no range, such as %d-%d/%s", part, first, f.high, every)
	case err != nil || step == 0:
		return 0, fmt.Errorf("%q needs a step of 1 or more", part)
	case step > uint64(f.high-f.low+1):
		// Cron takes */90 for the first minute of each hour, which nobody means.
		return 0, fmt.Errorf("%q has a step larger than the field, which starts anew after %d", part, f.high)
	}
	for n := first; n <= last; n += int(step) {
		numbers |= 1 << n
	}
	return numbers, nil
}

// number returns -1 for what is neither a number nor a name.
func (f field) number(word string) int {
	if i := slices.Index(strings.Fields(f.names), word); i >= 0 {
		return f.low + i
	}
	if n, err := strconv.ParseUint(word, 10, 8); err == nil {
		return int(n)
	}
	return -1
}

// next is the first matching minute after wall, or zero. Both are readings of a
// wall clock, held as UTC so that no zone's rules apply.
func (c cron) next(wall time.Time) time.Time {
	const day, longestGap = 24 * time.Hour, 41 // years, between two 29ths of February on one weekday
	end := wall.AddDate(longestGap, 0, 0)
	for t := wall.Truncate(time.Minute).Add(time.Minute); t.Before(end); {
		switch {
		case !c.firesOn(t):
			t = t.Truncate(day).Add(day)
		case !c.hours.has(t.Hour()):
			t = t.Truncate(time.Hour).Add(time.Hour)
		case !c.minutes.has(t.Minute()):
			t = t.Add(time.Minute)
		default:
			return t
		}
	}
	return time.Time{}
}

func (c cron) firesOn(t time.Time) bool {
	day, weekday := c.days.has(t.Day()), c.weekdays.has(int(t.Weekday()))
	return c.months.has(int(t.Month())) && (day && weekday || c.eitherDay && (day || weekday))
}
