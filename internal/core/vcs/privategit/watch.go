package privategit

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"tyba-sidecar/internal/core/data/store"
)

const (
	// Closing an inotify instance takes longer than a short command runs, so
	// such a command never gets one.
	watchDelay = 300 * time.Millisecond
	// One git command changes many files; a rebase moves HEAD many times.
	settleDelay  = 80 * time.Millisecond
	pollInterval = 500 * time.Millisecond
	retryDelay   = 3 * time.Second
)

// Watch calls sync whenever a ref may have moved on either side, until ctx
// ends. It polls if the system has no watches left.
func (d Dir) Watch(ctx context.Context, sync func() error) {
	if !sleep(ctx, watchDelay) {
		return
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		for ; ctx.Err() == nil; sleep(ctx, pollInterval) {
			_ = sync() // the next round tries again
		}
		return
	}
	defer func() { go watcher.Close() }()
	timer := time.NewTimer(0)
	due := true
	for failures := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-watcher.Events:
		case <-watcher.Errors:
		case <-timer.C:
			watching := d.addWatches(watcher)
			due = false
			if sync() == nil {
				failures = 0
			} else if failures++; failures <= 3 { // most are a lock that the agent's git held
				timer.Reset(pollInterval)
			} else {
				sleep(ctx, retryDelay)
			}
			if !watching {
				timer.Reset(pollInterval)
			}
			continue
		}
		if !due {
			due = true
			timer.Reset(settleDelay)
		}
	}
}

// addWatches covers the folders of refs as they are now, new ones included.
func (d Dir) addWatches(watcher *fsnotify.Watcher) (complete bool) {
	complete = true
	for _, path := range append(innerPaths(d.Path()), d.outerPaths()...) {
		if info, err := os.Lstat(path); err != nil || !info.IsDir() {
			path = filepath.Dir(path)
		}
		complete = store.IgnoreMissing(watcher.Add(path)) == nil && complete
	}
	return complete
}

func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
