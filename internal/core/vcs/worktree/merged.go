package worktree

import (
	"context"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/vcs/git"
)

// Merged reports whether a branch, or its upstream, has all the work of the
// commit tip, even if as one squashed commit.
func (w Worktree) Merged(ctx context.Context, tip, into string) bool {
	target, _ := LookUp(ctx, w.Repo, into)
	g := w.Repo.Common()
	return slices.ContainsFunc([]string{target.Commit, target.Upstream}, func(rev string) bool {
		return rev != "" && holdsWork(ctx, g, rev, tip)
	})
}

func holdsWork(ctx context.Context, g git.Git, rev, tip string) bool {
	fork, err := g.Line(ctx, "merge-base", rev, tip)
	if err != nil || fork == tip || fork == rev {
		return err == nil && fork == tip
	}
	changes, err := g.Changes(ctx, fork, tip)
	if err != nil || len(changes) == 0 {
		return false
	}
	// The squashed commit touched this file, and merging tip into it changes
	// nothing. Later commits may conflict, so the newest is not enough to try.
	const tries = 20
	out, _ := g.Env("GIT_LITERAL_PATHSPECS=1").
		Output(ctx, "log", "--reverse", "--no-show-signature", "--no-follow", "--format=%H %T", fork+".."+rev, "--", changes[0].Path)
	fields := strings.Fields(out)
	for i := 0; i+1 < len(fields) && i < 2*tries; i += 2 {
		if tree, _, err := mergeTree(ctx, g, fields[i], tip); err == nil && tree == fields[i+1] {
			return true
		}
	}
	return false
}
