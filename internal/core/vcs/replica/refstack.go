package replica

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/reftable"
)

// smallTable is the size up to which a table on top of the stack is read at each change.
const smallTable = 32 << 10

// readReftable takes the large tables at the bottom of the stack for the packed
// refs, and the rest for the loose ones. Git seldom writes the large ones anew.
func (t *refTable) readReftable() error {
	folders := map[string]look{"reftable": t.dir.look("reftable/tables.list")}
	if unchanged(t.Folders["reftable"], folders["reftable"]) {
		return t.take(folders, t.Loose, nil, t.Packed.Look)
	}
	stack, err := reftable.Open(t.dir.dir)
	if err != nil {
		return err
	}
	large := len(stack)
	for large > 0 && stack[large-1].Size <= smallTable {
		large--
	}
	latest, err := stack[large:].Refs()
	if err != nil {
		return err
	}
	bottom := fmt.Sprint(large, " tables")
	if large > 0 {
		bottom += " up to " + filepath.Base(stack[large-1].Path)
	}
	base, packed := maps.Clone(t.Loose), []byte(nil)
	// Git notes a deletion for as long as there is a table below, so what was known can stand for that.
	if bottom != t.Packed.Look || large == 0 {
		if base, err = stack[:large].Refs(); err != nil {
			return err
		}
		packed = editPacked(nil, nil, mirroredOf(base))
	}
	// A symbolic ref cannot be packed.
	loose := git.Refs{}
	for ref, value := range base {
		if strings.HasPrefix(value, git.Symbolic) {
			loose[ref] = value
		}
	}
	deleted := git.Refs{}
	for ref, value := range mirroredOf(latest) {
		if loose.Set(ref, value); value == "" && (packed != nil || t.getPacked(ref) != "") {
			deleted[ref] = ""
		}
	}
	if len(deleted) > 0 {
		if packed == nil {
			packed = t.snapshots.read(t.Packed.Copy)
		}
		packed = editPacked(packed, func(string) bool { return true }, deleted)
	}
	return t.take(folders, loose, packed, bottom)
}

// mirroredOf drops the refs that the sandbox does not see.
func mirroredOf(refs git.Refs) git.Refs {
	maps.DeleteFunc(refs, func(ref, _ string) bool { return !isMirrored(ref) || !git.IsRefName(ref) })
	return refs
}
