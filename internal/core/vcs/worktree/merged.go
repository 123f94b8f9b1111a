package worktree

import (
	"context"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/vcs/git"
)

// Merged reports whether a branch, or its upstream, has all the work of the
// commit tip, even if squashed or rebased.
func (w Worktree) Merged(ctx context.Context, tip, into string) bool {
	target, _ := LookUp(ctx, w.Repo, into)
	return slices.ContainsFunc([]string{target.Commit, target.Upstream}, func(rev string) bool {
		if rev == "" || w.Repo.Common().Contains(ctx, rev, tip) {
			return rev != ""
		}
		landed, _ := w.LandedPart(ctx, rev, tip) // What cannot be shown to have landed has not.
		return landed == tip
	})
}

// LandedPart returns the newest commit that leads to tip and whose work rev has
// in the form of other commits, as after a squash. It is empty if there is none.
// Git knows nothing of such a landing, and would merge that work a second time.
func (w Worktree) LandedPart(ctx context.Context, rev, tip string) (string, error) {
	g := w.Repo.Common()
	own, err := history(ctx, g, rev+".."+tip, nil, "--topo-order")
	if err != nil || len(own) == 0 {
		return "", err
	}
	touched := map[string]bool{}
	var paths []string // the oldest first
	for _, commit := range slices.Backward(own) {
		for _, path := range commit.paths {
			if !touched[path] {
				touched[path], paths = true, append(paths, path)
			}
		}
	}
	if len(paths) == 0 {
		return "", nil
	}
	theirs, err := history(ctx, g, tip+".."+rev, paths[:min(len(paths), searchedPaths)], "--full-diff", "--no-merges")
	if err != nil || len(theirs) == 0 {
		return "", err
	}
	pairs, trees := suspects(own, theirs, touched)
	rehearsal, err := Rehearse(w.Repo, w.Config)
	if err != nil {
		return "", err
	}
	defer rehearsal.Close()
	outcomes, err := rehearsal.Merge(ctx, pairs...)
	for i, outcome := range outcomes {
		if outcome.Clean && outcome.Tree == trees[pairs[i].Ours] {
			return rehearsal.unlessReverted(ctx, rev, pairs[i].Theirs)
		}
	}
	return "", err
}

// The search for a squash is bounded, since it is made for each session that is listed.
const (
	searchedPaths   = 100
	searchedCommits = 20
)

// suspects pairs the commits that may have landed, newest first, with those that may have
// landed them. If one did, merging the two changes nothing. Later commits may conflict with
// it, so the branch's newest is not enough to try.
func suspects(own, theirs []loggedCommit, touched map[string]bool) (pairs []Pair, trees map[string]string) {
	if len(theirs) > 2*searchedCommits {
		theirs = slices.Concat(theirs[:searchedCommits], theirs[len(theirs)-searchedCommits:])
	}
	trees = map[string]string{}
	for i, part := range own[:min(len(own), searchedCommits)] {
		for _, commit := range theirs {
			touchesMore := slices.ContainsFunc(commit.paths, func(path string) bool { return !touched[path] })
			if i == 0 || !touchesMore {
				pairs, trees[commit.id] = append(pairs, Pair{commit.id, part.id}), commit.tree
			}
		}
	}
	return pairs, trees
}

// unlessReverted returns part, unless merging it into rev would bring all its changes again.
func (r *Rehearsal) unlessReverted(ctx context.Context, rev, part string) (string, error) {
	outcomes, err := r.Merge(ctx, Pair{rev, part})
	if err != nil {
		return "", err
	}
	brought, err := r.git.Changes(ctx, rev, outcomes[0].Tree)
	if err != nil {
		return "", err
	}
	made, err := r.git.RawDiff(ctx, "diff-tree", "-r", "--merge-base", rev, part)
	if err != nil || len(made) == 0 || outcomes[0].Clean && len(brought) >= len(made) {
		return "", err
	}
	return part, nil
}

// Acknowledge returns a commit like target that also descends from landed, the result of
// LandedPart. A merge with it takes up the session's work where the squash left off.
func (w Worktree) Acknowledge(ctx context.Context, target, landed string) (string, error) {
	if landed == "" {
		return target, nil
	}
	return commitTree(ctx, w.Repo.Git(), target+"^{tree}", "Record that these commits have landed as others", target, landed)
}

type loggedCommit struct {
	id, tree string
	paths    []string
}

// history lists the commits of a range that touch paths, newest first, with all that each changes.
func history(
	ctx context.Context, g git.Git, commits string, paths []string, options ...string,
) (log []loggedCommit, err error) {
	// No path begins with a slash, so one marks each commit among the paths.
	args := []string{"log", "-z", "--format=/%H %T", "--name-only", "--no-renames", "--no-show-signature", "--no-follow"}
	args = slices.Concat(args, options, []string{commits, "--"}, paths)
	fields, err := g.Env("GIT_LITERAL_PATHSPECS=1").Fields(ctx, args...)
	for _, field := range fields {
		if header, ok := strings.CutPrefix(field, "/"); ok {
			id, tree, _ := strings.Cut(header, " ")
			log = append(log, loggedCommit{id: id, tree: tree})
		} else if last := len(log) - 1; last >= 0 {
			log[last].paths = append(log[last].paths, strings.TrimPrefix(field, "\n"))
		}
	}
	return log, err
}
