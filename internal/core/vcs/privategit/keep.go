package privategit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// ownObjects are the tips of all the agent's work.
func (p *pass) ownObjects() []string {
	ids := append(slices.Clone(p.Stashes), p.in.head.Commit)
	for ref, id := range p.ownRefs() {
		if !strings.HasPrefix(ref, "refs/remotes/") {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return !git.IsID(id) || id == p.out.head.Commit })
}

// copyObjects brings that work out.
func (p *pass) copyObjects(ctx context.Context) error {
	wanted := slices.DeleteFunc(p.ownObjects(), func(id string) bool { return slices.Contains(p.Pins, id) })
	if len(wanted) == 0 {
		return nil
	}
	if err := git.CopyObjects(ctx, p.inner, p.outer, wanted, slices.Concat(p.Pins, strings.Fields(p.out.head.Commit))); err != nil {
		return err
	}
	return p.copyLargeFiles()
}

// copyLargeFiles does the same for git-lfs, whose objects are named by their SHA-256.
func (p *pass) copyLargeFiles() error {
	root, err := os.OpenRoot(p.Path())
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), "lfs/objects", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || len(entry.Name()) != 2*sha256.Size || !git.IsID(entry.Name()) {
			return store.IgnoreMissing(err)
		}
		id := entry.Name()
		target := filepath.Join(p.Tree.Repo.CommonDir, "lfs", "objects", id[:2], id[2:4], id)
		if store.Exists(target) {
			return nil
		}
		source, _, err := store.OpenRegular(root.OpenFile, name)
		if err != nil {
			return err
		}
		defer source.Close()
		hash, partial := sha256.New(), target+"."+p.Tree.ID
		defer os.Remove(partial)
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o777), store.Fill(os.OpenFile, partial, 0o644, io.TeeReader(source, hash)))
		if err != nil || hex.EncodeToString(hash.Sum(nil)) != id {
			return err
		}
		return os.Rename(partial, target)
	})
}

// pin keeps the user's git gc from deleting what private refs borrow.
func (p *pass) pin(ctx context.Context) error {
	wanted := p.ownObjects()
	if slices.Equal(wanted, p.Pins) {
		return nil
	}
	var script strings.Builder
	for _, id := range wanted {
		script.WriteString("update " + p.Tree.Pins() + "private/" + id + " " + id + "\n")
	}
	for _, id := range p.Pins {
		if !slices.Contains(wanted, id) {
			script.WriteString("delete " + p.Tree.Pins() + "private/" + id + "\n")
		}
	}
	p.Pins = wanted
	return p.outer.Apart().Input(script.String()).Run(ctx, "update-ref", "--stdin")
}

func (p *pass) sideBranch(ref string) string {
	return p.Tree.SideBranch(strings.ReplaceAll(strings.TrimPrefix(ref, git.Heads), "/", "-"))
}

// showBranches gives the user a side branch for each private one that has
// commits of its own. The agent never chooses a real branch's whole name.
func (p *pass) showBranches(ctx context.Context) error {
	wanted := git.Refs{}
	for ref, id := range p.ownRefs() {
		if strings.HasPrefix(ref, git.Heads) && id != p.out.head.Commit && (ref != p.in.head.Ref || !p.Diverged) {
			wanted[p.sideBranch(ref)] = id
		}
	}
	if p.Diverged {
		wanted[p.Tree.SideBranch("sandbox")] = p.in.head.Commit
	}
	if len(wanted) > 0 {
		revs := strings.Join(slices.Collect(maps.Values(wanted)), "\n") + "\n"
		own, err := p.outer.Input(revs).
			Output(ctx, "rev-list", "--stdin", "--not", "--exclude="+p.Tree.Branch+"--*", "--branches", "--remotes", "--tags")
		if err != nil {
			return err
		}
		maps.DeleteFunc(wanted, func(_, id string) bool { return !strings.Contains(own, id) })
	}
	var updates []git.Update
	for ref, id := range maps.Clone(wanted) {
		if taken := p.out.refs[ref]; taken != "" && taken != id { // the user's by now
			delete(wanted, ref)
			ref += "-" + id[:8]
			wanted[ref] = id
		}
		updates = append(updates, git.Update{Ref: ref, Old: cmp.Or(p.Branches[ref], p.out.refs[ref]), New: id})
	}
	for ref, id := range p.Branches {
		if wanted[ref] == "" {
			updates = append(updates, git.Update{Ref: ref, Old: id})
		}
	}
	p.Branches = wanted
	return p.outer.UpdateRefs(ctx, "show the agent's branch", updates...)
}
