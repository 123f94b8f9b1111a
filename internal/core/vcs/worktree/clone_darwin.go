package worktree

import (
	"os"
	"path"

	"golang.org/x/sys/unix"

	"tyba-sidecar/internal/core/data/store"
)

// clone shares the file's blocks on APFS, and copies them elsewhere.
func clone(root *os.Root, name string, source *os.File, perm os.FileMode) error {
	dir, err := root.Open(path.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	if unix.Fclonefileat(int(source.Fd()), int(dir.Fd()), path.Base(name), 0) == nil {
		return nil
	}
	return store.Fill(root.OpenFile, name, perm, source)
}
