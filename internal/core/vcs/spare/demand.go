package spare

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/input/config"
)

const (
	// burstGap is the longest pause between two sessions that are started together.
	burstGap = time.Minute
	// burstsRemembered is how many later bursts it takes to outweigh a large one.
	burstsRemembered = 10

	refilled = "refilled"
)

// Demand is the file that tells how many sessions the user starts together. It has
// a line with the time of each start, and one for each time that the spares were refilled.
type Demand string

// Started notes that a session is being made.
func (d Demand) Started(at time.Time) error { return d.append(strconv.FormatInt(at.UnixMilli(), 10)) }

// Refilled ends a burst: the sessions that follow find spares of their own.
func (d Demand) Refilled() error {
	if lines := d.lines(); len(lines) == 0 || lines[len(lines)-1] == refilled {
		return nil
	}
	return d.append(refilled)
}

func (d Demand) append(line string) error {
	file, err := os.OpenFile(string(d), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	size, _ := file.Seek(0, 1) // Zero only puts off the shortening.
	if err = errors.Join(err, file.Close()); err != nil || size < 16<<10 {
		return err
	}
	// A line that another process adds at this moment is lost, which costs one spare at most.
	lines := d.lines()
	return store.WriteFile(string(d), []byte(strings.Join(lines[len(lines)/2:], "\n")+"\n"))
}

func (d Demand) lines() []string {
	content, _ := os.ReadFile(string(d)) // Without it, one spare is kept.
	return strings.Fields(string(content))
}

// LastStart is when the latest session was started. It is long ago if there was none.
func (d Demand) LastStart() time.Time {
	for _, line := range slices.Backward(d.lines()) {
		if milliseconds, err := strconv.ParseInt(line, 10, 64); err == nil {
			return time.UnixMilli(milliseconds)
		}
	}
	return time.Time{}
}

// Count is the size of the largest recent burst, and at least one.
func (d Demand) Count(now time.Time) int {
	var bursts []int
	var previous time.Time
	for _, line := range d.lines() {
		milliseconds, err := strconv.ParseInt(line, 10, 64)
		at := time.UnixMilli(milliseconds)
		if err != nil || now.Sub(at) > MaxAge {
			previous = time.Time{}
			continue
		}
		if at.Sub(previous) > burstGap {
			bursts = append(bursts, 0)
		}
		bursts[len(bursts)-1]++
		previous = at
	}
	recent := bursts[max(0, len(bursts)-burstsRemembered):]
	return min(slices.Max(append(recent, 1)), config.MostSpares)
}
