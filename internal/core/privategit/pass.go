package privategit

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"tyba-sidecar/internal/core/git"
	"tyba-sidecar/internal/core/store"
)

// pass is one comparison of the two sides with their last agreement. Each of
// its steps can be repeated, so one that is killed needs no undoing.
type pass struct {
	Dir
	state
	mirror       git.Refs
	in, out      side
	inner, outer git.Git
}

func (p *pass) run(ctx context.Context) error {
	innerQuiet := p.InnerStamp.Fresh() && !p.Diverged
	var innerStamp store.Stamp
	readInner := sync.OnceValue(func() (err error) {
		innerStamp = store.SettledStamp(p.innerPaths()...) // or the next command would read it all again
		p.in, err = read(ctx, p.inner)
		return err
	})
	outerStamp := store.NewStamp(p.outerPaths()...)
	var reading errgroup.Group
	if !innerQuiet {
		reading.Go(readInner)
	}
	reading.Go(func() (err error) { p.out, err = p.readOuter(ctx); return err })
	mirrorErr := store.Read(p.file("mirror.json"), &p.mirror)
	if err := reading.Wait(); err != nil {
		return err
	} else if errors.Is(mirrorErr, store.ErrNewer) { // see load
		return mirrorErr
	}
	p.forgetTakenBranches()
	if err := p.followShallow(p.Path(), &p.state); err != nil {
		return err
	}
	if innerQuiet && p.out.head == p.Outer && maps.Equal(p.out.refs, p.mirror) {
		p.OuterStamp = outerStamp
		return p.save(p.state, nil)
	}
	if err := readInner(); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{p.readStashes, p.copyObjects, p.joinHeads, p.mirrorInward, p.showBranches, p.pin} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := p.Tree.LinkModules(); err != nil {
		return err
	}
	p.InnerStamp, p.OuterStamp = innerStamp, outerStamp
	return p.save(p.state, p.mirror)
}

// forgetTakenBranches leaves to the user each side branch that they have moved
// or checked out, and keeps the others from being mirrored back.
func (p *pass) forgetTakenBranches() {
	for ref, id := range p.Branches {
		if p.out.refs[ref] != id || ref == p.out.head.Ref {
			delete(p.Branches, ref)
		} else {
			delete(p.out.refs, ref)
		}
	}
}

func (p *pass) readStashes(ctx context.Context) error {
	p.Stashes = nil
	if p.in.refs["refs/stash"] == "" {
		return nil
	}
	out, err := p.inner.Output(ctx, "rev-list", "--walk-reflogs", "refs/stash", "--")
	p.Stashes = slices.DeleteFunc(strings.Fields(out), func(id string) bool { return !git.IsID(id) })
	return err
}

// mirrorInward repeats inside what happened to the real refs. A ref that the
// agent has moved, or has checked out, is left alone.
func (p *pass) mirrorInward(ctx context.Context) error {
	var deletions, updates []git.Update
	own := p.ownRefs()
	consider := func(ref string) {
		outside, inside := p.out.refs[ref], p.in.refs[ref]
		switch {
		case outside == p.mirror[ref]:
			return
		case inside == outside:
		case ref == p.in.head.Ref || inside != p.mirror[ref] && !strings.HasPrefix(ref, "refs/remotes/"):
			return
		case outside == "":
			deletions = append(deletions, git.Update{Ref: ref, Old: inside})
			delete(p.in.refs, ref)
		case inside == "" && clashes(own, ref):
			return
		default:
			updates = append(updates, git.Update{Ref: ref, Old: inside, New: outside})
			p.in.refs[ref] = outside
		}
		p.mirror[ref] = outside
		if outside == "" {
			delete(p.mirror, ref)
		}
	}
	for ref := range p.mirror {
		consider(ref)
	}
	for ref := range p.out.refs {
		consider(ref)
	}
	// Apart, since one transaction cannot replace the ref a by a/b.
	if err := p.inner.UpdateRefs(ctx, "mirror", deletions...); err != nil {
		return err
	}
	return p.inner.UpdateRefs(ctx, "mirror", updates...)
}

// clashes reports whether a ref of the agent's has the name of one of
// ref's folders, or the other way round.
func clashes(own git.Refs, ref string) bool {
	for name := range own {
		if store.Within(name, ref) || store.Within(ref, name) {
			return true
		}
	}
	return false
}

// ownRefs are the private refs that differ from what they were given.
func (p *pass) ownRefs() git.Refs {
	own := git.Refs{}
	for ref, id := range p.in.refs {
		if id != p.mirror[ref] && git.IsID(id) {
			own[ref] = id
		}
	}
	return own
}
