package store

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// Stamp remembers how some files and folders looked, so that a result worked
// out from them can be reused for the price of one stat each.
type Stamp map[string]string

// ClockTick bounds how coarsely a file system dates a change. A file changed
// more recently than this could change again and look the same.
const ClockTick = 12 * time.Millisecond

const unsettled = "?"

// NewStamp records paths, missing ones too. Take it before reading them.
func NewStamp(paths ...string) Stamp {
	stamp := make(Stamp, len(paths))
	for _, path := range paths {
		look, changed := lookAt(path)
		if time.Since(changed).Abs() < ClockTick {
			look += unsettled
		}
		stamp[path] = look
	}
	return stamp
}

// SettledStamp is NewStamp that waits out a change which has only just happened.
func SettledStamp(paths ...string) Stamp {
	stamp := NewStamp(paths...)
	if !stamp.Fresh() {
		time.Sleep(ClockTick)
		stamp = NewStamp(paths...)
	}
	return stamp
}

// Fresh reports whether nothing has changed. An empty stamp is never fresh.
func (s Stamp) Fresh() bool { return s.matches("") }

// Alike is Fresh for a caller that will ask again: it can miss a change that
// came within a ClockTick of the one before.
func (s Stamp) Alike() bool { return s.matches(unsettled) }

func (s Stamp) matches(forgiven string) bool {
	for path, then := range s {
		if now, _ := lookAt(path); now != strings.TrimSuffix(then, forgiven) {
			return false
		}
	}
	return len(s) > 0
}

func lookAt(path string) (string, time.Time) {
	info, err := os.Stat(path)
	if err != nil {
		return "missing", time.Time{}
	}
	inode := info.Sys().(*syscall.Stat_t).Ino
	return fmt.Sprintf("%x.%x.%x", inode, info.Size(), info.ModTime().UnixNano()), info.ModTime()
}
