package disk_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
	"testing"

	"tyba-sidecar/internal/core/data/disk"
	"tyba-sidecar/internal/testenv"
)

func TestABacklogKeepsOnlyWhatAFullDiskRefusedAndInOrder(t *testing.T) {
	var backlog disk.Backlog
	var hasRoom atomic.Bool
	var made []int
	backlog.Do(func() error { return errors.New("it is damaged") }, func(error) {})
	testenv.Equal(t, "another failure waits", backlog.Waits(), false)
	for n := range 3 {
		backlog.Do(func() error {
			if n == 1 && !hasRoom.Load() {
				return syscall.ENOSPC
			}
			made = append(made, n)
			return nil
		}, func(error) {})
	}
	testenv.Equal(t, "a write waits", backlog.Waits(), true)
	hasRoom.Store(true)
	testenv.Eventually(t, "no write waits", func() bool { return !backlog.Waits() })
	testenv.Equal(t, "the writes", fmt.Sprint(made), "[0 1 2]")
}
