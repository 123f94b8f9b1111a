package worktree

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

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
	g := git.In(w.trash("admin"), w.Trashed()).Env("GIT_COMMON_DIR=" + w.Repo.CommonDir)
	var list []dropped
	err = store.Read(w.trash("dropped.json"), &list)
	if errors.Is(err, fs.ErrNotExist) {
		if err = w.dropInstalls(ctx, g, root, doomed); err == nil {
			list, err = w.listUnchanged(ctx, g, root)
		}
	}
	if err != nil {
		return err
	}
	for _, file := range list {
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
	ignored, err := g.Fields(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err = errors.Join(err, store.MakeDir(doomed)); err != nil {
		return err
	}
	for _, top := range ignored {
		if !strings.HasSuffix(top, "/") {
			continue
		}
		// What cannot be walked or moved simply stays until the trash expires.
		_ = fs.WalkDir(root.FS(), path.Clean(top), func(dir string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() || !isInstall(root, dir) {
				return nil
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

// refill writes the files that Slim dropped, byte for byte: no filter or line
// end setting is applied.
func (w Worktree) refill(ctx context.Context) error {
	var list []dropped
	if err := store.Read(w.trash("dropped.json"), &list); err != nil || !store.Exists(w.Trashed()) {
		return store.IgnoreMissing(err)
	}
	root, err := os.OpenRoot(w.Trashed())
	if err != nil {
		return err
	}
	defer root.Close()
	var ids strings.Builder
	for _, file := range list {
		ids.WriteString(file.ID + "\n")
	}
	args := []string{"cat-file", "--buffer", "--batch=%(objectsize)"}
	return git.Pipe(ctx, w.Repo.Common().Input(ids.String()), args, func(out io.Reader) error {
		blobs := bufio.NewReader(out)
		for _, file := range list {
			var size int64
			if _, err := fmt.Fscanln(blobs, &size); err != nil {
				return fmt.Errorf("git no longer has the content of %q: %w", file.Path, err)
			}
			_ = root.Remove(string(file.Path)) // from a refill that was cut short
			if err := store.Fill(root.OpenFile, string(file.Path), file.Perm, io.LimitReader(blobs, size)); err != nil {
				return err
			}
			if _, err := blobs.Discard(1); err != nil {
				return err
			}
		}
		return nil
	})
}
