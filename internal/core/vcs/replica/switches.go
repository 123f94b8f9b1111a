package replica

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// noteUsersSwitch gives the session the branches that the user has made or checked
// out in its worktree, and takes back one that they had lent it and have left.
func (p *pass) noteUsersSwitch(ctx context.Context) {
	p.noteBirths()
	for ref, visit := range p.usersVisits() {
		if p.isNewborn(ref) && !p.follows(ref) {
			p.own(ref, p.claimOf(ctx, ref, visit))
		}
	}
	ref, left := p.out.branch(), branchOf(p.Outer.Head)
	if ref == "" && slices.Contains(p.out.changedOperation(), p.out.rebaseFile()) {
		ref = p.out.rebasing()
	} else if !p.out.headMoved() {
		return
	}
	defer func() { p.Born = nil }()
	how, wasOwned := p.Owned[left]
	isGone := wasOwned && p.out.refs.get(left) == ""
	if isGone && p.in.refs.get(left) == "" {
		delete(p.Owned, left) // It was kept while HEAD named it, in case it was being renamed.
	}
	if ref == "" {
		return
	}
	maps.DeleteFunc(p.Owned, func(owned string, how claim) bool { return how.Lent && owned != ref })
	if p.follows(ref) {
		return
	}
	// The reflog has not told how the user came to this branch.
	if renamed := isGone && p.isNewborn(ref); !renamed {
		existed := !p.isNewborn(ref) && p.out.refs.get(ref) != ""
		how = claim{Lent: existed, Users: !existed}
	}
	p.own(ref, how)
	if p.Tree.Untrusted && !p.out.refs.hasMoved(ref) {
		p.out.refs.moved[ref] = "" // The sandbox has not seen it yet.
	}
}

// noteBirths remembers which real branches are new, until the user next switches. Git
// makes or renames a branch before it changes HEAD, and a pass may come between the two.
func (p *pass) noteBirths() {
	const remembered = 200
	for _, ref := range slices.Sorted(maps.Keys(p.out.refs.moved)) {
		if p.out.refs.was(ref) == "" && strings.HasPrefix(ref, git.Heads) {
			p.Born = append(p.Born, ref)
		}
	}
	p.Born = p.Born[max(0, len(p.Born)-remembered):]
}

func (p *pass) isNewborn(ref string) bool {
	return slices.Contains(p.Born, ref) && p.out.refs.get(ref) != ""
}

// visit is how the user first came to a branch in the worktree.
type visit struct {
	checkedOut int64 // when, in seconds; zero if it is one of the session's under a new name
	inherited  claim
}

// usersVisits replays the real reflog, since the user may have made, renamed and left
// several branches between two passes.
func (p *pass) usersVisits() map[string]visit {
	visits := map[string]visit{}
	for _, entry := range p.out.reflog {
		action, to, _ := strings.Cut(entry.reason, " to ")
		if _, seen := visits[git.Heads+to]; !seen && strings.HasPrefix(action, "checkout: moving from ") {
			visits[git.Heads+to] = visit{checkedOut: entry.at}
		} else if from, renamed := strings.CutPrefix(action, "Branch: renamed "); renamed {
			if how, owned := p.Owned[from]; owned {
				visits[to] = visit{inherited: how}
			} else if earlier, known := visits[from]; known {
				visits[to] = earlier
			}
		}
	}
	return visits
}

// claimOf tells a branch that `git checkout -b` made in the worktree from one that the user made
// elsewhere, which they only lend. One command gives all its entries in the reflogs the same time.
func (p *pass) claimOf(ctx context.Context, ref string, visit visit) claim {
	if visit.checkedOut == 0 {
		return visit.inherited
	}
	log, err := p.out.git.Line(ctx, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gd", ref, "--")
	madeHere := err == nil && (log == "" || strings.HasSuffix(log, "@{"+strconv.FormatInt(visit.checkedOut, 10)+"}"))
	return claim{Users: madeHere, Lent: !madeHere}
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
