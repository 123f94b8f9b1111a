package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// fileWork is the part of a Restoration that changes the worktree's files.
type fileWork struct {
	*Restoration
	Outcome
	root        folder
	now, wanted map[Path]File
	sparse      map[Path]bool // the paths that git leaves out of the worktree, or does not look at
}

// restoreFiles takes the ignore rules first, and the outer ones before those
// that they may cover, because they decide which other files are deleted.
func (r *Restoration) restoreFiles(ctx context.Context) (Outcome, error) {
	root, err := openFolder(r.store.Tree.Path)
	if err != nil {
		return Outcome{}, err
	}
	defer root.Close()
	work := fileWork{Restoration: r, root: root, now: byPath(r.From.Files), wanted: byPath(r.to.Files)}
	work.sparse = map[Path]bool{}
	for _, name := range r.From.Hidden {
		work.sparse[name] = true
	}
	var rulesByDepth [][]Path
	var others []Path
	for _, name := range r.paths {
		if path.Base(string(name)) != ".gitignore" {
			others = append(others, name)
			continue
		}
		depth := strings.Count(string(name), "/")
		for len(rulesByDepth) <= depth {
			rulesByDepth = append(rulesByDepth, nil)
		}
		rulesByDepth[depth] = append(rulesByDepth[depth], name)
	}
	for _, names := range append(rulesByDepth, others) {
		if err := work.restore(ctx, names); err != nil {
			return work.Outcome, err
		}
	}
	slices.Sort(work.Changed)
	slices.Sort(work.Left)
	return Outcome{Changed: slices.Compact(work.Changed), Left: work.Left}, nil
}

func (w *fileWork) restore(ctx context.Context, names []Path) error {
	var deleted, unknown, written []Path
	for _, name := range names {
		wanted, isSaved := w.wanted[name]
		switch entry := w.index[name]; {
		case isSaved && wanted.sameAs(w.now[name]), !isSaved && entry.Mode == git.ModeSubmodule:
		case !isSaved && w.sparse[name] && !w.isFile(name):
		case wanted.Skipped || w.now[name].Skipped:
			w.Left = append(w.Left, string(name))
		case wanted.Mode == git.ModeAbsent:
			deleted = append(deleted, name)
		case !isSaved && entry.Mode == "":
			unknown = append(unknown, name)
		default:
			written = append(written, name)
		}
	}
	// A file that the state does not know was either absent or ignored, as .env is.
	absent, err := w.notIgnored(ctx, slices.DeleteFunc(unknown, func(name Path) bool { return !w.isFile(name) }))
	if err != nil {
		return err
	}
	for _, name := range append(deleted, absent...) {
		if err := w.delete(name); err != nil {
			return err
		}
	}
	return w.writeAll(ctx, written)
}

func (w *fileWork) isFile(name Path) bool {
	info := w.root.lookAt(name)
	return info != nil && !info.IsDir()
}

func (w *fileWork) notIgnored(ctx context.Context, names []Path) ([]Path, error) {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = string(name)
	}
	matches, err := w.store.Tree.Git().Ignored(ctx, paths)
	if err != nil {
		return nil, err
	}
	ignored := map[Path]bool{}
	for _, match := range matches {
		ignored[Path(match)] = true
	}
	return slices.DeleteFunc(names, func(name Path) bool { return ignored[name] }), nil
}

// delete removes a file and, as git does, the folders that this leaves empty.
func (w *fileWork) delete(name Path) error {
	if !w.isFile(name) {
		return nil
	}
	if err := w.root.Remove(string(name)); err != nil {
		return err
	}
	w.Changed = append(w.Changed, string(name))
	for dir := path.Dir(string(name)); dir != "." && w.root.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}

// writeAll writes what the state saved byte for byte, and has git check out the rest.
func (w *fileWork) writeAll(ctx context.Context, names []Path) error {
	var fromGit []Entry
	for _, name := range names {
		if !w.makeRoom(name) {
			w.Left = append(w.Left, string(name))
			continue
		}
		w.Changed = append(w.Changed, string(name))
		if file, isSaved := w.wanted[name]; !isSaved {
			fromGit = append(fromGit, Entry{Path: name, Mode: w.index[name].Mode, Blob: w.index[name].ID})
		} else if err := w.store.write(w.root, file); err != nil {
			return err
		}
	}
	if len(fromGit) == 0 {
		return nil
	}
	return w.store.withScratch(func(g git.Git, index string) error {
		if err := stage(ctx, g, fromGit); err != nil {
			return err
		}
		return w.store.Tree.CheckOutIndex(ctx, index)
	})
}

// makeRoom reports whether a file can be written without deleting something that is not saved.
func (w *fileWork) makeRoom(name Path) bool {
	for dir := path.Dir(string(name)); dir != "."; dir = path.Dir(dir) {
		if w.isFile(Path(dir)) {
			// It may go only if the way back holds it, and its own turn has yet to come.
			return slices.Contains(w.paths, Path(dir)) && !w.now[Path(dir)].Skipped && w.delete(Path(dir)) == nil
		}
	}
	info := w.root.lookAt(name)
	return info == nil || !info.IsDir() || w.root.Remove(string(name)) == nil
}

func (s Store) write(to folder, file File) error {
	name := string(file.Path)
	content, err := s.readBlob(file.Blob)
	if err != nil {
		return err
	}
	if err := errors.Join(store.IgnoreMissing(to.Remove(name)), to.MkdirAll(path.Dir(name), os.ModePerm)); err != nil {
		return err
	}
	if file.Mode == git.ModeLink {
		return to.Symlink(string(content), name)
	}
	return store.Fill(to.OpenFile, name, file.Perm, bytes.NewReader(content))
}
