package privategit

import (
	"errors"
	"os"
	"path"

	"tyba-sidecar/internal/core/store"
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
