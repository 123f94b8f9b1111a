package worktree

import (
	"bytes"
	"context"
	"os"
	"slices"

	"tyba-sidecar/internal/core/data/store"
)

// Unresolved lists the files that git takes to be in conflict.
func (w Worktree) Unresolved(ctx context.Context) ([]string, error) {
	entries, err := w.Git().Staged(ctx, "--unmerged")
	var paths []string
	for _, entry := range entries {
		paths = append(paths, entry.Path)
	}
	return slices.Compact(paths), err
}

// HasConflictMarkers reports whether a file has a line that opens or closes a conflict.
func (w Worktree) HasConflictMarkers(path string) bool {
	const largestMerged = 1 << 30 // Git merges nothing larger as text.
	content, err := w.ReadFile(path, largestMerged)
	for line := range bytes.Lines(content) {
		if bytes.HasPrefix(line, []byte("<<<<<<<")) || bytes.HasPrefix(line, []byte(">>>>>>>")) {
			if rest := bytes.TrimLeft(line, string(line[0])); bytes.HasPrefix(rest, []byte(" ")) {
				return err == nil
			}
		}
	}
	return false
}

// ReadFile returns what git would store of a path: a file's content, or where a link leads.
// It never leaves the worktree, and refuses a file of more than limit bytes.
func (w Worktree) ReadFile(path string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(w.Path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if target, err := root.Readlink(path); err == nil {
		return []byte(target), nil
	}
	return store.ReadRegular(root.OpenFile, path, limit)
}
