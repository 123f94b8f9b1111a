package replica

import (
	"context"
	"maps"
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

// noteUsersSwitch gives the session the branch that the user has checked out in
// its worktree, and takes back one that they had lent it and have left.
func (p *pass) noteUsersSwitch() {
	isNew := func(ref string) bool { return p.out.refs.hasMoved(ref) && p.out.refs.was(ref) == "" }
	for ref, how := range p.usersVisits() {
		if isNew(ref) && !p.follows(ref) {
			p.own(ref, how)
		}
	}
	ref, left := p.out.branch(), branchOf(p.Outer.Head)
	if ref == "" && slices.Contains(p.out.changedOperation(), p.out.rebaseFile()) {
		ref = p.out.rebasing()
	} else if !p.out.headMoved() {
		return
	}
	if ref == "" {
		return
	}
	maps.DeleteFunc(p.Owned, func(owned string, how claim) bool { return how.Lent && owned != ref })
	if p.follows(ref) {
		return
	}
	how, wasOwned := p.Owned[left]
	if renamed := wasOwned && isNew(ref) && p.out.refs.get(left) == ""; !renamed {
		existed := !isNew(ref) && p.out.refs.get(ref) != ""
		how = claim{Lent: existed, Users: !existed}
	}
	p.own(ref, how)
	if p.Tree.Untrusted && !p.out.refs.hasMoved(ref) {
		p.out.refs.moved[ref] = "" // The sandbox has not seen it yet.
	}
}

// usersVisits replays the real reflog, since the user may have made, renamed and left
// several branches between two passes. It returns the claim that each would have if it is new.
func (p *pass) usersVisits() map[string]claim {
	visits := map[string]claim{}
	for _, entry := range p.out.reflog {
		action, to, _ := strings.Cut(entry.reason, " to ")
		if strings.HasPrefix(action, "checkout: moving from ") {
			if _, seen := visits[git.Heads+to]; !seen && p.out.refs.was(git.Heads+to) == "" {
				visits[git.Heads+to] = claim{Users: true}
			}
		} else if from, renamed := strings.CutPrefix(action, "Branch: renamed "); renamed {
			how, known := visits[from]
			if !known {
				how, known = p.Owned[from]
			}
			how.Lent = how.Lent || !known
			visits[to] = how
		}
	}
	return visits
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

// followUser is noteUsersSwitch for a worktree that has no replica, and so no record of the refs.
func (r Replica) followUser(ctx context.Context, st *state) (head string, err error) {
	head = r.headIn(realFolder(r.Tree.Admin()))
	ref := branchOf(head)
	if _, owned := st.Owned[ref]; ref == "" || owned {
		return head, nil
	}
	left, err := worktree.LookUp(ctx, r.Tree.Repo, r.Tree.Branch)
	if err != nil {
		return head, err
	}
	how := claim{Lent: true}
	if left.Commit == "" {
		how = st.Owned[git.Heads+r.Tree.Branch]
		delete(st.Owned, git.Heads+r.Tree.Branch)
	}
	maps.DeleteFunc(st.Owned, func(_ string, how claim) bool { return how.Lent })
	st.own(ref, how)
	return head, nil
}
