package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// dropped is a tracked file that Slim deleted, because git holds its exact bytes.
type dropped struct {
	Path []byte      `json:"path"` // not always UTF-8
	ID   string      `json:"id"`
	Perm fs.FileMode `json:"perm"`
}

// Slim deletes from a worktree that was put away what can be had again:
// unchanged tracked files, and installs. The latter are only moved to doomed,
// so that the caller can delete them without holding up a restore.
func (w Worktree) Slim(ctx context.Context, doomed string) error {
	root, err := os.OpenRoot(w.Trashed())
	if err != nil || !w.Restorable() {
		return store.IgnoreMissing(err)
	}
	defer root.Close()
	var list []dropped
	var listedAt time.Time // zero if an earlier call made the list
	switch err = store.Read(w.trash("dropped.json"), &list); {
	case errors.Is(err, store.ErrDamaged):
		return nil // What it listed may be gone already, and a restore sees to that.
	case errors.Is(err, fs.ErrNotExist):
		if err = w.dropInstalls(ctx, w.trashedGit(), root, doomed); err == nil {
			listedAt = time.Now().Add(-store.ClockTick)
			list, err = w.listUnchanged(ctx, w.trashedGit(), root)
		}
	}
	if err != nil {
		return err
	}
	for _, file := range list {
		// A shell that was left in the worktree can still edit its files.
		if info, statErr := root.Lstat(string(file.Path)); statErr == nil && info.ModTime().After(listedAt) {
			if _, matchErr := matchesBlob(root, git.File{Path: string(file.Path), ID: file.ID}); matchErr != nil {
				continue
			}
		}
		err = errors.Join(err, store.IgnoreMissing(root.Remove(string(file.Path))))
	}
	return errors.Join(err, store.RemoveAll(w.Scratch()))
}

func (w Worktree) listUnchanged(ctx context.Context, g git.Git, root *os.Root) (list []dropped, err error) {
	files, err := g.Staged(ctx)
	if err != nil {
		return nil, err
	}
	folders := map[string]bool{}
	for _, file := range files {
		if !file.Regular() || !isRealFolder(root, path.Dir(file.Path), folders) {
			continue
		}
		if info, err := matchesBlob(root, file); err == nil && info.Size() > 0 {
			list = append(list, dropped{[]byte(file.Path), file.ID, info.Mode().Perm()})
		}
	}
	return list, store.WriteDurable(w.trash("dropped.json"), list)
}

// isRealFolder reports whether dir is reached through no link, and can be written.
func isRealFolder(root *os.Root, dir string, known map[string]bool) bool {
	if _, ok := known[dir]; !ok {
		info, err := root.Lstat(dir)
		known[dir] = err == nil && info.IsDir() && info.Mode()&0o200 != 0 && (dir == "." || isRealFolder(root, path.Dir(dir), known))
	}
	return known[dir]
}

func (w Worktree) dropInstalls(ctx context.Context, g git.Git, root *os.Root, doomed string) error {
	ignored, err := g.IgnoredStrays(ctx)
	if err = errors.Join(err, store.MakeDir(doomed)); err != nil {
		return err
	}
	onlyCopies := w.OnlyCopies()
	for _, top := range ignored {
		if !strings.HasSuffix(top, "/") {
			continue
		}
		// What cannot be walked or moved simply stays until the trash expires.
		_ = fs.WalkDir(root.FS(), path.Clean(top), func(dir string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() || !isInstall(root, dir) {
				return nil
			}
			if slices.ContainsFunc(onlyCopies, func(nested string) bool { return store.Within(dir, nested) || store.Within(nested, dir) }) {
				return fs.SkipDir
			}
			if holder, err := os.MkdirTemp(doomed, ""); err == nil {
				_ = os.Rename(path.Join(w.Trashed(), dir), path.Join(holder, "install"))
			}
			return fs.SkipDir
		})
	}
	return nil
}

func isInstall(root *os.Root, dir string) bool {
	return path.Base(dir) == "node_modules" || slices.ContainsFunc([]string{"CACHEDIR.TAG", "pyvenv.cfg"}, func(marker string) bool {
		_, err := root.Lstat(path.Join(dir, marker))
		return err == nil
	})
}
