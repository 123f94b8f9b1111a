package privategit

import (
	"context"
	"maps"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/vcs/git"
)

// unmirrored lists the real refs that have changed since they were mirrored.
func (p *pass) unmirrored() (refs []string) {
	for ref, value := range p.out.refs {
		if value != p.mirror[ref] {
			refs = append(refs, ref)
		}
	}
	for ref := range p.mirror {
		if p.out.refs[ref] == "" {
			refs = append(refs, ref)
		}
	}
	return refs
}

// mirrorUntouched mirrors the refs that git inside has never written, and returns
// what it did. Most are such, and every commit of every other session moves one,
// so it edits packed-refs and starts no sandbox. The rest is for mirrorInward.
func (p *pass) mirrorUntouched(checkedOut string) (moved []git.Update) {
	changed := slices.DeleteFunc(p.unmirrored(), func(ref string) bool {
		return ref == checkedOut || ref == p.Branch || ref == p.out.head.Ref || strings.HasPrefix(p.out.refs[ref], git.Symbolic)
	})
	if len(changed) == 0 {
		return nil
	}
	err := writeIn(p.Path(), func(w *writer) {
		w.editPacked(p.InnerStamp, func(packed git.Refs) {
			// What a new ref's name could clash with: the agent's refs, and those that are to go.
			obstacles := maps.Clone(packed)
			maps.DeleteFunc(obstacles, func(ref, id string) bool { return id == p.mirror[ref] && p.out.refs[ref] != "" })
			clashes := clashesWith(obstacles)
			for _, ref := range changed {
				move := git.Update{Ref: ref, Old: p.mirror[ref], New: p.out.refs[ref]}
				untouched := packed[ref] == move.Old && w.lacks(ref) && w.lacks("logs/"+ref)
				if untouched && (move.Old != "" || !clashes(ref)) {
					packed.Set(ref, move.New)
					moved = append(moved, move)
				}
			}
		})
	})
	if err != nil {
		return nil
	}
	for _, move := range moved {
		p.mirror.Set(move.Ref, move.New)
	}
	return moved
}

// mirrorInward repeats inside what happened to the real refs. A ref that the
// agent has moved, or has checked out, is left alone.
func (p *pass) mirrorInward(ctx context.Context) error {
	for _, moved := range p.mirrorUntouched(p.in.head.Ref) {
		p.in.refs.Set(moved.Ref, moved.New)
	}
	var deletions, updates []git.Update
	clashes := clashesWith(p.ownRefs())
	for _, ref := range p.unmirrored() {
		outside, inside := p.out.refs[ref], p.in.refs[ref]
		switch {
		case inside == outside:
		case ref == p.in.head.Ref || inside != p.mirror[ref] && !strings.HasPrefix(ref, "refs/remotes/"):
			continue
		case outside == "":
			deletions = append(deletions, git.Update{Ref: ref, Old: inside})
			delete(p.in.refs, ref)
		case inside == "" && clashes(ref):
			continue
		default:
			updates = append(updates, git.Update{Ref: ref, Old: inside, New: outside})
			p.in.refs[ref] = outside
		}
		p.mirror.Set(ref, outside)
	}
	// Apart, since one transaction cannot replace the ref a by a/b.
	if err := p.inner.UpdateRefs(ctx, "mirror", deletions...); err != nil {
		return err
	}
	return p.inner.UpdateRefs(ctx, "mirror", updates...)
}

// clashesWith tells whether one of refs has the name of a ref or of one of its
// folders, or the other way round.
func clashesWith(refs git.Refs) func(ref string) bool {
	taken := map[string]bool{}
	for ref := range refs {
		for _, name := range withFolders(ref) {
			taken[name] = true
		}
	}
	return func(ref string) bool {
		return taken[ref] || slices.ContainsFunc(withFolders(ref), func(name string) bool { return refs[name] != "" })
	}
}

func withFolders(ref string) (names []string) {
	for end := len(ref); end > 0; end = strings.LastIndexByte(ref[:end], '/') {
		names = append(names, ref[:end])
	}
	return names
}
