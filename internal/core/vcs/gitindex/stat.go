package gitindex

import (
	"encoding/binary"
	"time"

	"golang.org/x/sys/unix"
)

// Plain reports whether the entry is a file or a link with no conflict, and is not merely intended.
func (e Entry) Plain() bool { return !e.Nested() && e.stage() == 0 && e.more&intentToAdd == 0 }

// SameKind reports whether a file is of the entry's type, and executable if it is.
func (e Entry) SameKind(stat *unix.Stat_t) bool {
	mode := uint32(stat.Mode) //nolint:unconvert // It has 16 bits on macOS.
	return mode&unix.S_IFMT == e.mode()&unix.S_IFMT && (e.mode() == modeLink || mode&0o100 == e.mode()&0o100)
}

// Vouches reports whether a file is as it was when the entry was made, by the test
// that git applies at its strictest. An index that was written at the given time
// cannot vouch for a file of that same second, which may have changed again unseen.
func (e Entry) Vouches(stat *unix.Stat_t, written time.Time) bool {
	const inode, size = 20, 36
	recorded := func(offset int) uint32 { return binary.BigEndian.Uint32(e.stat[offset:]) }
	sameTime := func(offset int, t unix.Timespec) bool {
		return recorded(offset) == uint32(t.Sec) && recorded(offset+4) == uint32(t.Nsec)
	}
	return e.SameKind(stat) && sameTime(0, stat.Ctim) && sameTime(8, stat.Mtim) && stat.Mtim.Sec < written.Unix() &&
		recorded(inode) == uint32(stat.Ino) && recorded(size) == uint32(stat.Size)
}
