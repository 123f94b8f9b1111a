package privategit

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"tyba-sidecar/internal/core/data/store"
)

// writer writes beneath a folder that a sandbox may have had its hands on, and
// remembers the first error.
type writer struct {
	root *os.Root
	err  error
}

func writeIn(dir string, do func(*writer)) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	w := &writer{root: root}
	do(w)
	return w.err
}

// read takes what is missing, or not a file, to be empty.
func (w *writer) read(name string) string {
	content, _ := store.ReadRegular(w.root.OpenFile, name, 16<<20)
	return string(content)
}

// lacks reports whether nothing is at name, and no file is on the way there.
func (w *writer) lacks(name string) bool {
	_, err := w.root.Lstat(name)
	return errors.Is(err, fs.ErrNotExist)
}

// look is the entry for name in a store.Stamp. What has only just changed is
// dated back first, so that the next change is sure to look different.
func (w *writer) look(name string) string {
	path := filepath.Join(w.root.Name(), name)
	stamp := store.NewStamp(path)
	if !stamp.Fresh() {
		past := time.Now().Add(-time.Second)
		_ = w.root.Chtimes(name, past, past) // otherwise the stamp is never fresh
		stamp = store.NewStamp(path)
	}
	return stamp[path]
}

func (w *writer) clear(name string) bool {
	if w.err == nil {
		w.err = errors.Join(w.root.MkdirAll(path.Dir(name), 0o777), w.root.RemoveAll(name))
	}
	return w.err == nil
}

func (w *writer) write(name, content string) {
	if w.clear(name) {
		w.err = w.root.WriteFile(name, []byte(content), 0o666)
	}
}

// copy passes over what is missing or not a file.
func (w *writer) copy(from, name string) {
	source, info, err := store.OpenRegular(os.OpenFile, from)
	if err != nil {
		return
	}
	defer source.Close()
	if w.clear(name) {
		w.err = errors.Join(store.Fill(w.root.OpenFile, name, info.Mode().Perm(), source), w.root.Chtimes(name, info.ModTime(), info.ModTime()))
	}
}
