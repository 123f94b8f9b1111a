// Package disk measures the space that folders take, makes equal files share theirs, and tells when none is left.
package disk

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
)

// Bytes is an amount of disk space.
type Bytes int64

// The units in which limits are stated.
const (
	MiB Bytes = 1 << 20
	GiB Bytes = 1 << 30
)

func (b Bytes) String() string {
	if b >= GiB {
		return fmt.Sprintf("%.3g GiB", float64(b)/float64(GiB))
	}
	return fmt.Sprintf("%d MiB", (b+MiB-1)/MiB)
}

// Free is the space that the user has left on the disk that holds dir.
func Free(dir string) (Bytes, error) {
	var system syscall.Statfs_t
	err := syscall.Statfs(dir, &system)
	return Bytes(system.Bavail) * Bytes(system.Bsize), err
}

// Meter adds up folders as du does: a file with several links counts where it is
// first met. Blocks that files share through reflinks count for each of them.
type Meter struct{ linked map[uint64]bool }

// Add returns the space that the folders take beyond those measured before.
// What is missing or cannot be read counts as nothing.
func (m *Meter) Add(dirs ...string) (total Bytes) {
	const blockSize = 512
	if m.linked == nil {
		m.linked = map[uint64]bool{}
	}
	for _, dir := range dirs {
		_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error { // The function returns no error.
			if err != nil {
				return nil
			}
			stat := info.Sys().(*syscall.Stat_t)
			if !m.linked[stat.Ino] {
				total += Bytes(stat.Blocks) * blockSize
			}
			if stat.Nlink > 1 && !info.IsDir() {
				m.linked[stat.Ino] = true
			}
			return nil
		})
	}
	return total
}

// Usage is the space that the folders take together.
func Usage(dirs ...string) Bytes { return new(Meter).Add(dirs...) }
