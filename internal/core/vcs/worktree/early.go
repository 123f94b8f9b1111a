package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"tyba-sidecar/internal/core/vcs/git"
)

// This file tells whether the result of a setup that ran early still holds.

// changedSince goes by the inode's time of change, which no program can set.
func changedSince(since time.Time, file string) (changed, exists bool) {
	var stat unix.Stat_t
	exists = unix.Stat(file, &stat) == nil || unix.Lstat(file, &stat) == nil
	return exists && stat.Ctim.Nano() >= since.UnixNano(), exists
}

// EditedSince reports whether one of the files was made or changed at or after a time.
func (w Worktree) EditedSince(since time.Time, files []git.File) bool {
	return slices.ContainsFunc(files, func(file git.File) bool {
		changed, _ := changedSince(since, filepath.Join(w.Path, file.Path))
		return changed
	})
}

// Copies lists the untracked files that look like copies of the checkout's: of
// the same path, and of the same size or a .env of some kind.
func (w Worktree) Copies(ctx context.Context) ([]string, error) {
	names, err := strays(ctx, w.Git())
	return slices.DeleteFunc(names, func(name string) bool {
		original, originalErr := os.Stat(filepath.Join(w.Repo.Checkout, name))
		copied, copiedErr := os.Lstat(filepath.Join(w.Path, name))
		if originalErr != nil || copiedErr != nil || !copied.Mode().IsRegular() {
			return true
		}
		return copied.Size() != original.Size() && !strings.HasPrefix(path.Base(name), ".env")
	}), err
}

// OriginalsChanged reports whether one of those has changed in the checkout since a time, or is gone.
func (w Worktree) OriginalsChanged(since time.Time, copies []string) bool {
	return slices.ContainsFunc(copies, func(name string) bool {
		changed, exists := changedSince(since, filepath.Join(w.Repo.Checkout, name))
		return changed || !exists
	})
}

// UsesCustomFilter reports whether one of the files has a filter other than git-lfs.
func (w Worktree) UsesCustomFilter(ctx context.Context, files []git.File) bool {
	filters := w.customFilters()
	if len(filters) == 0 {
		return false
	}

	fields, err := w.Git().Input(pathList(files)).Fields(ctx, "check-attr", "-z", "--stdin", "filter")
	return err != nil || slices.ContainsFunc(fields, func(field string) bool { return slices.Contains(filters, field) })
}
