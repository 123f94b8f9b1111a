package privategit

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// Seed makes the directory if it is missing: a repository of its own that
// starts from the real refs and index, and borrows the real objects. One that
// exists is brought up to date with the real configuration and submodules.
func (d Dir) Seed(ctx context.Context) error {
	if d.Seeded() {
		return errors.Join(writeIn(d.Path(), d.inheritConfig), d.Tree.LinkModules())
	}
	return store.Locked(ctx, d.file("sync.lock"), func() error {
		if d.Seeded() {
			return nil
		}
		draft := d.file("git.draft")
		if err := errors.Join(store.RemoveAll(draft), store.MakeDir(draft), store.MakeDir(d.Tree.Modules()), d.Tree.LinkModules()); err != nil {
			return err
		}
		if err := d.fill(ctx, draft, d.writeLayout); err != nil {
			return err
		}
		if err := store.IgnoreMissing(os.Rename(d.Path(), d.file("git.broken-"+rand.Text()))); err != nil {
			return err
		}
		return os.Rename(draft, d.Path())
	})
}

// Reseed brings the directory of a spare, in which only setup has run, to the
// worktree's new HEAD without starting a sandbox. If setup moved a ref, it
// leaves that to Sync. It reads the refs while the real index is still being
// written, and calls indexReady before it needs that.
func (d Dir) Reseed(ctx context.Context, indexReady func() error) error {
	st, err := d.load()
	if err != nil || !d.Seeded() || !st.InnerStamp.Fresh() {
		return err
	}
	return d.fill(ctx, d.Path(), func(w *writer, _ side) { w.err = errors.Join(w.err, indexReady()) })
}

// Relocate points the directory at a repository that has moved.
func (d Dir) Relocate() error {
	if !d.Seeded() {
		return nil
	}
	return writeIn(d.Path(), d.borrow)
}

func (d Dir) borrow(w *writer) {
	w.write("objects/info/alternates", filepath.Join(d.Tree.Repo.CommonDir, "objects")+"\n")
	d.inheritConfig(w)
}

// fill writes the refs, then whatever between does, then the index.
func (d Dir) fill(ctx context.Context, dir string, between func(*writer, side)) error {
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
	w.writeRefs(out)
	between(w, out)
	indexes, _ := filepath.Glob(filepath.Join(d.Tree.Admin(), "sharedindex.*"))
	for _, index := range append(indexes, filepath.Join(d.Tree.Admin(), "index")) {
		w.copy(index, filepath.Base(index))
	}
	st := state{Inner: out.head, Outer: out.head, Branch: git.Heads + d.Tree.Branch, OuterStamp: stamp}
	if err := errors.Join(w.err, d.followShallow(dir, &st)); err != nil {
		return err
	}
	st.InnerStamp = d.stampInner(w)
	if err := d.saveMirror(out.refs); err != nil {
		return err
	}
	return d.save(st)
}

func (d Dir) writeLayout(w *writer, out side) {
	common := d.Tree.Repo.CommonDir
	d.borrow(w)
	w.write("config", d.config(out))
	w.err = errors.Join(w.err, w.root.MkdirAll("refs/heads", 0o777), w.root.MkdirAll("refs/tags", 0o777),
		w.root.Mkdir("hooks", 0o777), w.root.Symlink(d.Tree.Modules(), "modules"))
	// Copies, so that tools can install hooks and add to the ignore list.
	hooks, _ := store.Names(filepath.Join(common, "hooks"))
	for _, hook := range hooks {
		if !strings.HasSuffix(hook, ".sample") {
			w.copy(filepath.Join(common, "hooks", hook), "hooks/"+hook)
		}
	}
	for _, name := range []string{"info/exclude", "info/attributes"} {
		w.copy(filepath.Join(common, name), name)
	}
	for _, name := range []string{"info/sparse-checkout", "config.worktree"} {
		w.copy(filepath.Join(d.Tree.Admin(), name), name)
	}
}

// followShallow repeats inside how the real ends of history have changed, and
// keeps those that the agent's own fetches made.
func (d Dir) followShallow(dir string, st *state) error {
	list, _ := os.ReadFile(filepath.Join(d.Tree.Repo.CommonDir, "shallow")) // most have none
	now := strings.Fields(string(list))
	if slices.Equal(now, st.Shallow) {
		return nil
	}
	return writeIn(dir, func(w *writer) {
		ends := slices.DeleteFunc(strings.Fields(w.read("shallow")), func(id string) bool { return slices.Contains(st.Shallow, id) })
		ends = append(ends, now...)
		if len(ends) == 0 {
			w.clear("shallow")
		} else {
			w.write("shallow", strings.Join(ends, "\n")+"\n")
		}
		st.Shallow = now
	})
}

func (w *writer) writeRefs(s side) {
	for name, value := range s.refs {
		if strings.HasPrefix(value, git.Symbolic) {
			w.write(name, value+"\n")
		}
	}
	w.write(packedRefs, formatPacked(s.refs))
	if s.head.Ref == "" {
		w.write("HEAD", s.head.Commit+"\n")
	} else {
		w.write("HEAD", git.Symbolic+s.head.Ref+"\n")
	}
}
