package privategit

import (
	"context"
	"path/filepath"
	"strings"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// joinHeads brings the two HEADs, which share one set of files, to one commit.
func (p *pass) joinHeads(ctx context.Context) error {
	in, out := p.in.head, p.out.head
	if in.Commit == "" || out.Commit == "" {
		return nil // a branch with no commit yet
	}
	innerMoved, outerMoved := in != p.Inner, out != p.Outer
	if outerMoved && out.Ref != "" {
		p.Branch = out.Ref // the user may have switched branches in the worktree
	}
	var err error
	switch {
	case !outerMoved || innerMoved && p.outer.Contains(ctx, in.Commit, out.Commit):
		err = p.publish(ctx, outerMoved)
	case !innerMoved || p.outer.Contains(ctx, out.Commit, in.Commit):
		err = p.follow(ctx)
	default:
		p.Diverged = true
		ref := "refs/remotes/outside/" + strings.TrimPrefix(p.Branch, git.Heads)
		return p.inner.UpdateRefs(ctx, "mirror", git.Update{Ref: ref, Old: p.in.refs[ref], New: out.Commit})
	}
	if err == nil {
		p.Inner, p.Outer, p.Diverged = p.in.head, p.out.head, false
	}
	return err
}

// publish moves the real side. The real branch carries the work wherever the
// agent goes on from it, under whatever name. Anywhere else, the branch stays
// with its private twin and the real HEAD is detached.
func (p *pass) publish(ctx context.Context, outerMoved bool) error {
	in, twin := p.in.head, p.in.refs[p.Branch]
	target, tip := git.Head{Commit: in.Commit}, p.out.refs[p.Branch]
	branchIsOurs, err := p.branchIsOurs(ctx)
	if err != nil {
		return err
	}
	update := git.Update{Ref: p.Branch, Old: tip, New: tip}
	switch {
	case !branchIsOurs:
	case in.Ref != "" && (outerMoved || twin == "" || p.outer.Contains(ctx, in.Commit, twin)):
		target.Ref, update.New = p.Branch, in.Commit
	case !outerMoved && git.IsID(twin):
		update.New = twin
	}
	if err := p.followIndex(ctx, p.outer, p.out.head.Commit, in.Commit); err != nil {
		return err
	}
	// In this order HEAD never shows a third commit, wherever a kill lands.
	if target.Ref == "" && p.out.head != target {
		if err := p.outer.UpdateRefs(ctx, "publish", git.Update{Ref: "HEAD", Old: p.out.head.Commit, New: target.Commit, Always: true}); err != nil {
			return err
		}
	}
	if err := p.outer.UpdateRefs(ctx, "publish", update); err != nil {
		return err
	}
	if target.Ref != "" && p.out.head.Ref != target.Ref {
		if err := p.outer.SetHead(ctx, target); err != nil {
			return err
		}
	}
	p.out.head = target
	if branchIsOurs && update.New != "" {
		p.out.refs[p.Branch], p.mirror[p.Branch] = update.New, update.New
	}
	return nil
}

// branchIsOurs is false once the user has moved the real branch, or checked it
// out elsewhere, as they can while the worktree is detached.
func (p *pass) branchIsOurs(ctx context.Context) (bool, error) {
	if p.out.head.Ref == p.Branch {
		return true, nil
	}
	branch, err := worktree.LookUp(ctx, p.Tree.Repo, strings.TrimPrefix(p.Branch, git.Heads))
	return branch.CheckedOutAt == "" && p.out.refs[p.Branch] == p.mirror[p.Branch], err
}

// follow moves the private side after a commit, a reset or a switch outside.
func (p *pass) follow(ctx context.Context) error {
	target := p.out.head
	if target.Ref == p.Outer.Ref {
		target.Ref = p.in.head.Ref
	}
	if err := p.followIndex(ctx, p.inner, p.in.head.Commit, target.Commit); err != nil {
		return err
	}
	if target.Ref != "" {
		if err := p.inner.UpdateRefs(ctx, "follow", git.Update{Ref: target.Ref, Old: p.in.refs[target.Ref], New: target.Commit}); err != nil {
			return err
		}
		p.in.refs[target.Ref] = target.Commit
		delete(p.Branches, p.sideBranch(target.Ref)) // what that showed is now only there
	}
	if target.Ref == "" || target.Ref != p.in.head.Ref {
		if err := p.inner.SetHead(ctx, target); err != nil {
			return err
		}
	}
	p.in.head = target
	return nil
}

// followIndex changes only the paths that differ between two commits, so that
// whatever else is staged stays staged.
func (p *pass) followIndex(ctx context.Context, g git.Git, from, to string) error {
	changes, err := p.outer.Changes(ctx, from, to)
	if err != nil {
		return err
	}
	if err := g.Stage(ctx, changes); err != nil || !store.Exists(filepath.Join(p.Tree.Admin(), "info", "sparse-checkout")) {
		return err
	}
	var outsideCone strings.Builder
	for _, file := range changes {
		if file.Mode != git.ModeAbsent && !store.Exists(filepath.Join(p.Tree.Path, file.Path)) {
			outsideCone.WriteString(file.Path + "\x00")
		}
	}
	if outsideCone.Len() == 0 {
		return nil
	}
	return g.Apart().Input(outsideCone.String()).Run(ctx, "update-index", "--skip-worktree", "-z", "--stdin")
}
