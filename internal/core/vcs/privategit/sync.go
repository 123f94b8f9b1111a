package privategit

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// Result is how the two sides stand after a Sync.
type Result struct {
	Diverged bool     // both moved the branch, and neither has the other's commits
	Stashes  []string // the private stash, newest first
	Tips     []string // of all the agent's refs that the real ones lack
	Notices  []string
}

// Sync publishes what moved inside and brings in what moved outside. When
// neither did, it runs no program.
func (d Dir) Sync(ctx context.Context) (Result, error) {
	return d.syncIf(ctx, func(st state) bool { return !st.InnerStamp.Fresh() || !st.OuterStamp.Fresh() })
}

// CatchUp is Sync for a launch, which Watch follows. It does not look again at
// real refs that were read just after they changed, as a new session's are.
func (d Dir) CatchUp(ctx context.Context) (Result, error) {
	return d.syncIf(ctx, func(st state) bool { return !st.InnerStamp.Fresh() || !st.OuterStamp.Alike() })
}

// Publish is Sync for a caller who only looks from outside.
func (d Dir) Publish(ctx context.Context) (Result, error) {
	return d.syncIf(ctx, func(st state) bool { return !st.InnerStamp.Fresh() || st.Diverged && !st.OuterStamp.Fresh() })
}

// LastResult is how the last Sync ended, for when no other can be made.
func (d Dir) LastResult() (Result, error) {
	return d.syncIf(context.Background(), func(state) bool { return false })
}

func (d Dir) syncIf(ctx context.Context, needed func(state) bool) (Result, error) {
	if !d.Seeded() {
		return Result{}, nil
	}
	st, err := d.load()
	if err != nil || !needed(st) {
		return d.result(st), err
	}
	lock, err := store.Lock(ctx, d.file("sync.lock"))
	if err != nil {
		return Result{}, err
	}
	defer lock.Close()
	if st, err = d.load(); err != nil || !needed(st) {
		return d.result(st), err
	}
	p := pass{Dir: d, state: st, mirror: git.Refs{}, inner: d.inner().Holding(lock), outer: d.Tree.Git().Holding(lock)}
	d.clearStaleLocks(lock)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	_ = lock.Truncate(1) // without the mark, a kill only leaves a lock to the user
	err = p.run(ctx)
	_ = lock.Truncate(0)
	if err != nil {
		_ = store.WriteFile(d.file("unpublished"), nil)
	} else {
		_ = os.Remove(d.file("unpublished"))
	}
	return d.result(p.state), err
}

// clearStaleLocks deletes the lock files of a pass that was killed, and whose
// git died with it. A sync lock that is not empty says when that pass began.
func (d Dir) clearStaleLocks(lock *os.File) {
	mark, err := lock.Stat()
	if err != nil || mark.Size() == 0 {
		return
	}
	root, err := os.OpenRoot(d.Path())
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "objects" {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(name, ".lock") && name != "packed-refs.new" {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.ModTime().Sub(mark.ModTime()).Abs() < 10*time.Second {
			_ = root.Remove(name) // if it stays, git names it
		}
		return nil
	})
}

func (d Dir) result(st state) Result {
	result := Result{Diverged: st.Diverged, Stashes: st.Stashes, Tips: st.Pins}
	branch := strings.TrimPrefix(st.Branch, git.Heads)
	var sides []string
	for _, ref := range slices.Sorted(maps.Keys(st.Branches)) {
		sides = append(sides, strings.TrimPrefix(ref, git.Heads))
	}
	if st.Diverged {
		// The files already hold the work of both, which an ordinary merge refuses to overwrite.
		result.Notices = append(result.Notices, fmt.Sprintf(
			"%s moved both inside the sandbox and outside, so both are kept: the agent's commits are on %s; "+
				"`git merge -s ours --no-commit outside/%[1]s && git add -A && git commit` in the sandbox joins them",
			branch, strings.Join(sides, ", ")))
	} else if len(sides) > 0 {
		result.Notices = append(result.Notices, fmt.Sprintf("the agent has commits that are not on %s: see %s", branch, strings.Join(sides, ", ")))
	}
	return result
}

// Unpublished reports whether the last attempt to publish failed.
func (d Dir) Unpublished() bool { return store.Exists(d.file("unpublished")) }
