package agent

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"

	"tyba-sidecar/internal/core/data/store"
)

// maxFile bounds a settings file, a login and a transcript's first record.
const maxFile = 32 << 20

// edit derives a private file from the user's and from its last version.
// Either is empty if there is none.
type edit struct {
	name   string
	source string
	apply  func(r Request, user, own object) object
}

// copySettings renews each copy whose original has changed since it was made.
// Until then, what the user answered or chose in the session stands.
func (f folder) copySettings(r Request, root *os.Root, plan *Plan) error {
	var before map[string]string
	_ = store.Read(f.record(r, "copies"), &before) // without it, all is copied again
	now := map[string]string{}
	for _, file := range f.files() {
		hash, err := file.renew(r, root, before[file.name])
		if err != nil {
			plan.notice("%s was not carried into the sandbox: %v", file.source, err)
		}
		now[file.name] = hash
	}
	for name := range before {
		if _, kept := now[name]; !kept {
			_ = root.Remove(name) // the agent may have done so already
		}
	}
	if maps.Equal(before, now) {
		return nil
	}
	return store.Write(f.record(r, "copies"), now)
}

func (f folder) files() []edit {
	files := slices.Clone(f.edits)
	for _, pattern := range f.copies {
		names, _ := fs.Glob(os.DirFS(f.user), pattern)
		for _, name := range names {
			files = append(files, edit{name: name, source: filepath.Join(f.user, name)})
		}
	}
	return files
}

// renew returns a hash of what the private file was made from.
func (e edit) renew(r Request, root *os.Root, last string) (string, error) {
	content, err := store.ReadRegular(os.OpenFile, e.source, maxFile)
	if store.IgnoreMissing(err) != nil {
		return "", err
	}
	hash := fmt.Sprintf("%x", sha256.Sum256(append([]byte(r.Checkout), content...)))
	if info, err := root.Lstat(e.name); err == nil && info.Mode().IsRegular() && hash == last {
		return hash, nil
	}
	if e.apply != nil {
		own, _ := store.ReadRegular(root.OpenFile, e.name, maxFile) // an odd one is replaced
		if content, err = e.derive(r, content, own); err != nil {
			return "", err
		}
	}
	mode := os.FileMode(0o600)
	if info, err := os.Stat(e.source); err == nil {
		mode |= info.Mode() & 0o100
	}
	if err := replace(root, e.name, content, mode); err != nil {
		return "", err
	}
	return hash, nil
}

// derive applies the edit. Of the two files, only the user's has to be well formed.
func (e edit) derive(r Request, userFile, ownFile []byte) ([]byte, error) {
	if filepath.Ext(e.name) == ".toml" {
		user, own := object{}, object{}
		if toml.Unmarshal(userFile, &user) != nil {
			return userFile, nil // the agent says best what is wrong with it
		}
		_ = toml.Unmarshal(ownFile, &own)
		return toml.Marshal(e.apply(r, user, own))
	}
	user, err := parseObject(withoutComments(userFile))
	if err != nil {
		return nil, err
	}
	own, _ := parseObject(withoutComments(ownFile))
	return e.apply(r, user, own).encode(), nil
}

// replace writes a file atomically, and never through what has its name now.
func replace(root *os.Root, name string, content []byte, mode os.FileMode) error {
	temporary := "." + rand.Text()
	err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(temporary, content, mode))
	if err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary)
	}
	return err
}
