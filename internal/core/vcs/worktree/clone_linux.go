package worktree

import (
	"os"

	"tyba-sidecar/internal/core/data/store"
)

func clone(root *os.Root, name string, source *os.File, perm os.FileMode) error {
	return store.Fill(root.OpenFile, name, perm, source)
}
