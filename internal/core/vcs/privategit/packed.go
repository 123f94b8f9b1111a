package privategit

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// packedRefs is where git looks for a ref that has no file of its own.
const packedRefs = "packed-refs"

var errPackedChanged = errors.New(packedRefs + " has changed since it was stamped")

// formatPacked leaves symbolic refs out, and leaves it to git to peel tags.
func formatPacked(refs git.Refs) string {
	var packed strings.Builder
	packed.WriteString("# pack-refs with: sorted \n")
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if value := refs[name]; !strings.HasPrefix(value, git.Symbolic) {
			packed.WriteString(value + " " + name + "\n")
		}
	}
	return packed.String()
}

func parsePacked(content string) git.Refs {
	refs := make(git.Refs, strings.Count(content, "\n"))
	for line := range strings.Lines(content) {
		if id, name, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " "); ok && id != "#" {
			refs[name] = id
		}
	}
	return refs
}

// editPacked changes the file under git's own lock, so the agent may be at work
// meanwhile. It requires the file to be as in stamp, and keeps stamp true.
func (w *writer) editPacked(stamp store.Stamp, edit func(git.Refs)) {
	const lock, limit = packedRefs + ".lock", 256 << 20
	file, err := w.root.OpenFile(lock, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if w.err = err; err != nil {
		return
	}
	path := filepath.Join(w.root.Name(), packedRefs)
	content, err := store.ReadRegular(w.root.OpenFile, packedRefs, limit)
	if err == nil && !(store.Stamp{path: stamp[path]}).Fresh() {
		err = errPackedChanged
	}
	if err == nil {
		refs := parsePacked(string(content))
		edit(refs)
		_, err = file.WriteString(formatPacked(refs))
	}
	err = errors.Join(err, file.Close())
	look := w.look(lock)
	if err == nil {
		err = w.root.Rename(lock, packedRefs)
	}
	if w.err = err; err != nil {
		_ = w.root.Remove(lock) // if it stays, git names it
		return
	}
	stamp[path] = look
}
