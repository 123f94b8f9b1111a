package privategit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tyba-sidecar/internal/core/git"
	"tyba-sidecar/internal/core/store"
)

// Seed makes the directory if it is missing: a repository of its own that
// starts from the real refs and index, and borrows the real objects.
func (d Dir) Seed(ctx context.Context) error {
	if d.Seeded() {
		return nil
	}
	return store.Locked(d.file("sync.lock"), func() error {
		if d.Seeded() {
			return nil
		}
		draft := d.file("git.draft")
		if err := errors.Join(store.RemoveAll(draft), store.MakeDir(draft), store.MakeDir(d.Tree.Modules())); err != nil {
			return err
		}
		if err := d.fill(ctx, draft, true); err != nil {
			return err
		}
		return os.Rename(draft, d.Path())
	})
}

// Reseed brings the directory of a spare, in which only setup has run, to the
// worktree's new HEAD without starting a sandbox. If setup moved a ref, it
// leaves that to Sync.
func (d Dir) Reseed(ctx context.Context) error {
	st, err := d.load()
	if err != nil || !d.Seeded() || !st.InnerStamp.Fresh() {
		return err
	}
	return d.fill(ctx, d.Path(), false)
}

// Relocate points the directory at a repository that has moved from oldCommon.
func (d Dir) Relocate(oldCommon string) error {
	root, err := os.OpenRoot(d.Path())
	if err != nil {
		return store.IgnoreMissing(err)
	}
	defer root.Close()
	config, err := store.ReadRegular(root.OpenFile, "config", 1<<20)
	w := &writer{root, err}
	w.write("config", strings.Replace(string(config), includePath(oldCommon), includePath(d.Tree.Repo.CommonDir), 1))
	w.borrowObjects(d.Tree.Repo.CommonDir)
	return w.err
}

func includePath(common string) string { return git.Quote(filepath.Join(common, "config")) }

func (w *writer) borrowObjects(common string) {
	w.write("objects/info/alternates", filepath.Join(common, "objects")+"\n")
}

func (d Dir) fill(ctx context.Context, dir string, first bool) error {
	stamp := store.NewStamp(d.outerPaths()...)
	out, err := d.readOuter(ctx)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	w := &writer{root: root}
	if first {
		d.writeLayout(w, out)
	}
	w.writeRefs(out)
	indexes, _ := filepath.Glob(filepath.Join(d.Tree.Admin(), "sharedindex.*"))
	for _, index := range append(indexes, filepath.Join(d.Tree.Admin(), "index")) {
		w.copy(index, filepath.Base(index))
	}
	if w.err != nil {
		return w.err
	}
	st := state{Inner: out.head, Outer: out.head, Branch: git.Heads + d.Tree.Branch, OuterStamp: stamp, InnerStamp: store.Stamp{}}
	// Dated back, so that the first change inside is sure to look different.
	past := time.Now().Add(-time.Second)
	for _, name := range append(refPaths(dir, []string{"refs"}), headPaths(dir)...) {
		rel, _ := filepath.Rel(dir, name)
		_ = root.Chtimes(rel, past, past) // some are missing
		st.InnerStamp[filepath.Join(d.Path(), rel)] = store.NewStamp(name)[name]
	}
	return d.save(st, out.refs)
}

func (d Dir) writeLayout(w *writer, out side) {
	common := d.Tree.Repo.CommonDir
	w.borrowObjects(common)
	w.write("config", d.config(out))
	w.err = errors.Join(w.err, w.root.MkdirAll("refs/heads", 0o777), w.root.Mkdir("refs/tags", 0o777), w.root.Mkdir("hooks", 0o777), w.root.Symlink(d.Tree.Modules(), "modules"))
	// Copies, so that tools can install hooks and add to the ignore list.
	hooks, _ := store.Names(filepath.Join(common, "hooks"))
	for _, hook := range hooks {
		if !strings.HasSuffix(hook, ".sample") {
			w.copy(filepath.Join(common, "hooks", hook), "hooks/"+hook)
		}
	}
	for _, name := range []string{"info/exclude", "info/attributes", "shallow"} {
		w.copy(filepath.Join(common, name), name)
	}
	for _, name := range []string{"info/sparse-checkout", "config.worktree"} {
		w.copy(filepath.Join(d.Tree.Admin(), name), name)
	}
}

// config includes the real configuration. Git reads a repository's format from
// the top file only, so refs here are plain files even beside a real reftable.
func (d Dir) config(out side) string {
	config := fmt.Sprintf("[include]\n\tpath = %s\n", includePath(d.Tree.Repo.CommonDir)) +
		"[core]\n\trepositoryformatversion = 1\n\tbare = false\n\tlogallrefupdates = true\n\tfsmonitor = false\n" +
		// A gc in the background would be killed with the sandbox, and leave its locks.
		"[gc]\n\tautodetach = false\n[maintenance]\n\tautodetach = false\n[extensions]\n"
	if len(out.head.Commit) == 64 {
		config += "\tobjectformat = sha256\n"
	}
	for _, name := range []string{"partialclone", "worktreeconfig"} {
		if value := d.Tree.Config.Get("extensions." + name); value != "" {
			config += fmt.Sprintf("\t%s = %s\n", name, git.Quote(value))
		}
	}
	return config
}

// writer writes beneath a folder that a sandbox may have had its hands on, and
// remembers the first error.
type writer struct {
	root *os.Root
	err  error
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

func (w *writer) writeRefs(s side) {
	var packed strings.Builder
	packed.WriteString("# pack-refs with: sorted \n")
	for _, name := range slices.Sorted(maps.Keys(s.refs)) {
		if value := s.refs[name]; git.IsID(value) {
			packed.WriteString(value + " " + name + "\n")
		} else {
			w.write(name, value+"\n")
		}
	}
	w.write("packed-refs", packed.String())
	if s.head.Ref == "" {
		w.write("HEAD", s.head.Commit+"\n")
	} else {
		w.write("HEAD", "ref: "+s.head.Ref+"\n")
	}
}
