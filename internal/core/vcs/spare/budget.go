package spare

import (
	"errors"
	"fmt"

	"tyba-sidecar/internal/core/data/disk"
)

const (
	// minFree is the disk space that spares must leave to the user.
	minFree = 2 * disk.GiB
	// DiskShare is the percentage of the free space that one repository's spares may take.
	DiskShare = 10
)

// ErrNoRoom marks a spare that was not made for lack of disk space.
var ErrNoRoom = errors.New("there is no room for another spare")

// Budget says how many spares to keep.
type Budget struct {
	Count int
	// Chosen is set if the user gave the count, which then holds beyond DiskShare.
	Chosen bool
	Dir    string // a folder on the disk that holds the spares
}

// Allows fails with ErrNoRoom unless a spare fits beside those that are ready.
func (b Budget) Allows(ready []Record) error {
	free, err := disk.Free(b.Dir)
	if err != nil {
		return err
	}
	return b.allows(ready, free)
}

func (b Budget) allows(ready []Record, free disk.Bytes) error {
	var used, next disk.Bytes
	for _, record := range ready {
		used, next = used+record.Size, max(next, record.Size)
	}
	switch {
	case free-next < minFree:
		return fmt.Errorf("%w: spares leave %s of the disk free", ErrNoRoom, minFree)
	case !b.Chosen && used+next > (free+used)*DiskShare/100:
		return fmt.Errorf("%w: each takes %s, and together they stay within %d%% of the free space", ErrNoRoom, next, DiskShare)
	}
	return nil
}
