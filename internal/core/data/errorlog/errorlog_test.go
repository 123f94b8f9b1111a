package errorlog

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tyba-sidecar/internal/testenv"
)

func TestTheLogIsBoundedAndKeepsTheNewest(t *testing.T) {
	log := Log(filepath.Join(t.TempDir(), "errors.log"))
	for i := range 400 {
		testenv.Must(t, log.Add(fmt.Sprint(i, strings.Repeat("x", 2*entryLimit))))
	}
	for _, path := range []string{string(log), string(log) + ".1"} {
		if info, err := os.Stat(path); err != nil || info.Size() > fileLimit+2*entryLimit {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	entries := log.Since(time.Time{})
	if last := entries[len(entries)-1].Text; !strings.HasPrefix(last, "399x") {
		t.Errorf("the last entry is %.20s", last)
	}
}

func TestARepeatedErrorIsOneInertLine(t *testing.T) {
	log := Log(filepath.Join(t.TempDir(), "errors.log"))
	for range 3 {
		testenv.Must(t, log.Add("it failed:\n\x1b[2Jbadly"))
	}
	if entries := log.Since(time.Time{}); len(entries) != 1 || strings.Contains(entries[0].Text, "\x1b") {
		t.Errorf("got %q", entries)
	}
}
