package privategit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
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
	readInner := sync.OnceValue(func() error {
		return writeIn(p.Path(), func(w *writer) {
			p.InnerStamp = p.stampInner(w)
			p.in, w.err = read(ctx, p.inner)
		})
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
	if innerQuiet && p.out.head == p.Outer {
		// With no side branch to reconsider, the mirror is all there is to do.
		if len(p.Pins) == 0 && len(p.mirrorUntouched(p.Inner.Ref)) > 0 {
			if err := p.saveMirror(p.mirror); err != nil {
				return err
			}
		}
		if maps.Equal(p.out.refs, p.mirror) {
			p.OuterStamp = outerStamp
			return p.save(p.state)
		}
	}
	if err := readInner(); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{p.readStashes, p.copyObjects, p.joinHeads, p.mirrorInward, p.showBranches, p.pin} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := cmp.Or(p.Tree.LinkModules(), p.saveMirror(p.mirror)); err != nil {
		return err
	}
	p.OuterStamp = outerStamp
	return p.save(p.state)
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
