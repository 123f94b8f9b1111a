package replica

import (
	"context"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// A session owns its first branch, those that are made in its worktree, and one
// that the user checks out there. Branches go by name: no other real one ever moves.

func (st *state) own(ref string, how claim) {
	if st.Owned == nil {
		st.Owned = map[string]claim{}
	}
	st.Owned[ref] = how
}

// mustDivert reports whether a branch that has not moved needs a side branch all
// the same, since the user's git would move the real one, or already has it.
func (p *pass) mustDivert(ctx context.Context, ref string) bool {
	switch {
	case p.Diverted[ref] != "" || ref == p.out.rebasing():
		return false
	case ref == p.in.rebasing():
		return slices.Contains(p.in.changedOperation(), p.in.rebaseFile()) && !p.mayMove(ctx, ref)
	case ref == p.in.branch() && p.in.headMoved() && !p.out.headMoved() && ref != p.out.branch():
		stale := !p.follows(ref) && p.in.refs.get(ref) != p.out.refs.get(ref)
		return stale || p.inUseElsewhere(ctx, ref)
	}
	return false
}

// mayMove reports whether the real side may follow a branch of the replica. It
// gives the session a branch that is new.
func (p *pass) mayMove(ctx context.Context, ref string) bool {
	target := p.outerName(ref)
	if p.follows(target) {
		return !p.inUseElsewhere(ctx, target)
	}
	if p.out.refs.get(ref) != "" || p.out.refs.was(ref) != "" || !p.mayCreate(ctx, ref) {
		return false
	}
	p.own(ref, claim{Made: true})
	return true
}

// mayDelete spares a branch of the user's, unless it was only renamed.
func (p *pass) mayDelete(ctx context.Context, ref string) bool {
	how, owned := p.Owned[ref]
	if !owned || p.in.refs.get(ref) != "" || p.inUseElsewhere(ctx, ref) {
		return false
	}
	if how.Made || how.Users {
		return true
	}
	for other := range p.in.refs.moved {
		isNew := strings.HasPrefix(other, git.Heads) && p.in.refs.was(other) == ""
		if isNew && p.out.git.Contains(ctx, p.in.refs.get(other), p.out.refs.get(ref)) {
			return true
		}
	}
	return false
}

// mayCreate reports whether the user's git could have a branch of that name, and
// would still mean by every other name what it meant before.
func (p *pass) mayCreate(ctx context.Context, ref string) bool {
	name := strings.TrimPrefix(ref, git.Heads)
	top, _, _ := strings.Cut(name, "/")
	if !git.IsBranchName(name) || isAmbiguous(name) || p.isRemote(top) || clashes(ref, p.Tree.SideBranch("")) ||
		slices.Contains([]string{"refs", "heads", "tags", "remotes", "stash", "main-worktree", "worktrees"}, top) {
		return false
	}
	same := func(a, b string) bool {
		return a == b || p.Tree.Config.Bool("core.ignorecase") && strings.EqualFold(a, b)
	}
	for other := range p.out.refs.names() {
		if same(other, "refs/tags/"+name) || same(other, "refs/remotes/"+name) || other != ref && same(other, ref) {
			return false
		}
		if _, owned := p.Owned[other]; clashes(other, ref) && (!owned || p.in.refs.get(other) != "") {
			return false
		}
		// The user's `git checkout NAME` would have given them the remote's branch.
		if remote, ok := strings.CutPrefix(other, "refs/remotes/"); ok && strings.HasSuffix(remote, name) {
			_, branch, _ := strings.Cut(remote, "/")
			if branch == name && !p.out.git.Contains(ctx, p.in.refs.get(ref), p.out.refs.get(other)) {
				return false
			}
		}
	}
	return true
}

// isAmbiguous reports whether git could take a name for a commit, or for one of its own such as FETCH_HEAD.
func isAmbiguous(name string) bool {
	abbreviation := len(name) >= 7 && strings.Trim(name, "0123456789abcdefABCDEF") == ""
	return abbreviation || strings.HasSuffix(strings.ToUpper(name), "_HEAD") || strings.EqualFold(name, "HEAD")
}

func (p *pass) isRemote(name string) bool {
	return slices.ContainsFunc(p.Tree.Config, func(entry git.Entry) bool {
		return entry.Key == "remote."+name+".url" || entry.Key == "remote."+name+".fetch"
	})
}

// inUseElsewhere reports whether another worktree has a real branch checked out, or is rebasing it.
func (p *pass) inUseElsewhere(ctx context.Context, ref string) bool {
	if ref == p.out.branch() || ref == p.out.rebasing() {
		return false
	}
	return worktree.InUse(ctx, p.Tree.Repo, ref)
}
