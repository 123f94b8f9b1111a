package privategit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"tyba-sidecar/internal/core/git"
	"tyba-sidecar/internal/core/store"
)

// Result is how the two sides stand after a Sync.
type Result struct {
	Diverged bool     // both moved the branch, and neither has the other's commits
	Stashes  []string // the private stash, newest first
	Notices  []string
}

// Sync publishes what moved inside and brings in what moved outside. When
// neither did, it runs no program.
func (d Dir) Sync(ctx context.Context) (Result, error) {
	return d.syncIf(ctx, func(st state) bool { return !st.InnerStamp.Fresh() || !st.OuterStamp.Fresh() })
}

// CatchUp is Sync for a launch, which Watch follows. It does not look again at
// real refs that were read just after they changed, as a new session's are.
func (d Dir) CatchUp(ctx context.Context) (Result, error) {
	return d.syncIf(ctx, func(st state) bool { return !st.InnerStamp.Fresh() || !st.OuterStamp.Alike() })
}

// Publish is Sync for a caller who only looks from outside.
func (d Dir) Publish(ctx context.Context) (Result, error) {
	return d.syncIf(ctx, func(st state) bool { return !st.InnerStamp.Fresh() || st.Diverged && !st.OuterStamp.Fresh() })
}

func (d Dir) syncIf(ctx context.Context, needed func(state) bool) (Result, error) {
	if !d.Seeded() {
		return Result{}, nil
	}
	st, err := d.load()
	if err != nil || !needed(st) {
		return d.result(st), err
	}
	lock, err := store.Lock(d.file("sync.lock"))
	if err != nil {
		return Result{}, err
	}
	defer lock.Close()
	if st, err = d.load(); err != nil || !needed(st) {
		return d.result(st), err
	}
	p := pass{Dir: d, state: st, mirror: git.Refs{}, inner: d.inner().Holding(lock), outer: d.Tree.Git().Holding(lock)}
	d.clearStaleLocks(lock)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	_ = lock.Truncate(1) // without the mark, a kill only leaves a lock to the user
	err = p.run(ctx)
	_ = lock.Truncate(0)
	if err != nil {
		_ = store.WriteFile(d.file("unpublished"), nil)
	} else {
		_ = os.Remove(d.file("unpublished"))
	}
	return d.result(p.state), err
}

// clearStaleLocks deletes the lock files of a pass that was killed, and whose
// git died with it. A sync lock that is not empty says when that pass began.
func (d Dir) clearStaleLocks(lock *os.File) {
	mark, err := lock.Stat()
	if err != nil || mark.Size() == 0 {
		return
	}
	root, err := os.OpenRoot(d.Path())
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "objects" {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(name, ".lock") && name != "packed-refs.new" {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.ModTime().Sub(mark.ModTime()).Abs() < 10*time.Second {
			_ = root.Remove(name) // if it stays, git names it
		}
		return nil
	})
}

func (d Dir) result(st state) Result {
	result := Result{Diverged: st.Diverged, Stashes: st.Stashes}
	branch := strings.TrimPrefix(st.Branch, git.Heads)
	var sides []string
	for _, ref := range slices.Sorted(maps.Keys(st.Branches)) {
		sides = append(sides, strings.TrimPrefix(ref, git.Heads))
	}
	if st.Diverged {
		// The files already hold the work of both, which an ordinary merge refuses to overwrite.
		result.Notices = append(result.Notices, fmt.Sprintf(
			"%s moved both inside the sandbox and outside, so both are kept: the agent's commits are on %s; `git merge -s ours --no-commit outside/%[1]s && git add -A && git commit` in the sandbox joins them",
			branch, strings.Join(sides, ", ")))
	} else if len(sides) > 0 {
		result.Notices = append(result.Notices, fmt.Sprintf("the agent has commits that are not on %s: see %s", branch, strings.Join(sides, ", ")))
	}
	return result
}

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
		if p.mirror[ref] = outside; outside == "" {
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

// Unpublished reports whether the last attempt to publish failed.
func (d Dir) Unpublished() bool { return store.Exists(d.file("unpublished")) }
