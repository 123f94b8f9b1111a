package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"tyba-sidecar/internal/core/vcs/git"
)

// This file tells whether the result of a setup that ran early still holds.

// EditedSince reports whether one of the files was made or changed at or after a
// time. It goes by the inode's time of change, which no program can set.
func (w Worktree) EditedSince(since time.Time, files []git.File) bool {
	return slices.ContainsFunc(files, func(file git.File) bool {
		var stat unix.Stat_t
		return unix.Lstat(filepath.Join(w.Path, file.Path), &stat) == nil && stat.Ctim.Nano() >= since.UnixNano()
	})
}

// UsesCustomFilter reports whether one of the files has a filter other than git-lfs.
func (w Worktree) UsesCustomFilter(ctx context.Context, files []git.File) bool {
	filters := customFilters(w.Config)
	if len(filters) == 0 {
		return false
	}

	fields, err := w.Git().Input(pathList(files)).Fields(ctx, "check-attr", "-z", "--stdin", "filter")
	return err != nil || slices.ContainsFunc(fields, func(field string) bool { return slices.Contains(filters, field) })
}
