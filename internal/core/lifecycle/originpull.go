package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/worktree"
	"tyba-sidecar/internal/core/workspace"
)

// remote is the one that pull requests are opened against.
func remote(ctx context.Context, r *workspace.Repo) (string, error) {
	out, err := r.Git.Git().Output(ctx, "remote")
	remotes := strings.Fields(out)
	for _, name := range append([]string{"upstream", "origin"}, remotes...) {
		if slices.Contains(remotes, name) {
			return name, nil
		}
	}
	return "", cmp.Or[error](err, fault.New(fault.NotFound, "this repository has no remote").
		WithHint("add one with git remote add"))
}

func fetchPullRequest(ctx context.Context, r *workspace.Repo, id string, number int) (string, error) {
	remote, err := remote(ctx, r)
	if err != nil {
		return "", err
	}
	pin := worktree.Worktree{ID: id}.Pins() + "fetched/"
	args := []string{
		"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head",
		"--no-recurse-submodules", "--no-auto-gc", "--refmap=", "--", remote,
	}
	kinds := []string{"pull", "merge-requests"} // GitHub's name, and GitLab's
	for _, kind := range kinds {
		// As a pattern, so that the name which the remote lacks is no error.
		args = append(args, fmt.Sprintf("+refs/%s/%d/head*:%s%[1]s*", kind, number, pin))
	}
	if err := r.Git.Git().Run(ctx, args...); err != nil {
		return "", fault.New(fault.Failed, "%v", err).WithHint("check that git fetch %s works without asking for a password", remote)
	}
	refs, err := r.Git.Common().Refs(ctx, pin)
	if commit := cmp.Or(refs[pin+kinds[0]], refs[pin+kinds[1]]); commit != "" || err != nil {
		return commit, err
	}
	return "", fault.New(fault.NotFound, "the remote %s has no pull request %d", remote, number).WithHint("check the number")
}
