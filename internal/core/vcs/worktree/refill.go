package worktree

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// RefillIsGuessed reports whether the list of the files that Slim dropped is damaged. A
// restore then brings back every tracked file that is missing, also one that the user had deleted.
func (w Worktree) RefillIsGuessed() bool {
	return errors.Is(store.Read(w.trash("dropped.json"), new([]dropped)), store.ErrDamaged)
}

func (w Worktree) listDropped(ctx context.Context) (list []dropped, err error) {
	err = store.Read(w.trash("dropped.json"), &list)
	if !errors.Is(err, store.ErrDamaged) {
		return list, store.IgnoreMissing(err)
	}
	files, err := w.trashedGit().Staged(ctx)
	list = nil
	for _, file := range files {
		// Slim leaves folders, so a file whose folder is gone was deleted, or lies outside a sparse checkout.
		if file.Regular() && store.Exists(path.Join(w.Trashed(), path.Dir(file.Path))) {
			perm := os.FileMode(0o644)
			if file.Mode == git.ModeExecutable {
				perm = 0o755
			}
			list = append(list, dropped{[]byte(file.Path), file.ID, perm})
		}
	}
	return list, err
}

// refill writes the files that Slim dropped, byte for byte: no filter or line
// end setting is applied. A file that is there again was written since, and stays.
func (w Worktree) refill(ctx context.Context) error {
	if !store.Exists(w.Trashed()) {
		return nil
	}
	list, err := w.listDropped(ctx)
	if err != nil || len(list) == 0 {
		return err
	}
	root, err := os.OpenRoot(w.Trashed())
	if err != nil {
		return err
	}
	defer root.Close()
	list = slices.DeleteFunc(list, func(file dropped) bool {
		_, err := root.Lstat(string(file.Path))
		return !errors.Is(err, os.ErrNotExist)
	})
	var ids strings.Builder
	for _, file := range list {
		ids.WriteString(file.ID + "\n")
	}
	args := []string{"cat-file", "--buffer", "--batch=%(objectsize)"}
	return git.Pipe(ctx, w.Repo.Common().Input(ids.String()), args, func(out io.Reader) error {
		blobs := bufio.NewReader(out)
		for _, file := range list {
			if err := file.write(root, blobs); err != nil {
				return err
			}
		}
		return nil
	})
}

// write takes the next blob. It gives the file its name last, so that a kill leaves none half written.
func (file dropped) write(root *os.Root, blobs *bufio.Reader) error {
	const partial = ".tyba-sidecar-restoring"
	var size int64
	if _, err := fmt.Fscanln(blobs, &size); err != nil {
		return fmt.Errorf("git no longer has the content of %q: %w", file.Path, err)
	}
	_ = root.Remove(partial) // Only a kill leaves one.
	if err := store.Fill(root.OpenFile, partial, file.Perm, io.LimitReader(blobs, size)); err != nil {
		return err
	}
	if _, err := blobs.Discard(1); err != nil {
		return err
	}
	if root.Rename(partial, string(file.Path)) == nil {
		return nil
	}
	return errors.Join(root.MkdirAll(path.Dir(string(file.Path)), 0o777), root.Rename(partial, string(file.Path)))
}
