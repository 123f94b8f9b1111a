package replica

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// exportLargeFiles brings out the objects of git-lfs, which are named by their SHA-256.
func (p *pass) exportLargeFiles() (err error) {
	p.in.common.walk("lfs/objects", func(name string) {
		id := path.Base(name)
		if len(id) != 2*sha256.Size || !git.IsID(id) {
			return
		}
		if target := filepath.Join(p.Tree.Repo.CommonDir, "lfs", "objects", id[:2], id[2:4], id); !store.Exists(target) {
			err = errors.Join(err, p.exportLargeFile(name, id, target))
		}
	})
	return err
}

func (p *pass) exportLargeFile(name, id, target string) error {
	source, _, err := store.OpenRegular(p.in.common.fs.OpenFile, p.in.common.at(name))
	if err != nil {
		return nil // What is not a file of the replica's own is no object.
	}
	defer source.Close()
	hash, partial := sha256.New(), target+"."+p.Tree.ID
	defer os.Remove(partial)
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	err = store.Fill(os.OpenFile, partial, 0o644, io.TeeReader(source, hash))
	if err != nil || hex.EncodeToString(hash.Sum(nil)) != id {
		return err
	}
	return os.Rename(partial, target)
}
