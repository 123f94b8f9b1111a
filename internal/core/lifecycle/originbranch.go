package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/worktree"
	"tyba-sidecar/internal/core/workspace"
)

// resolveBranch takes a name as `git worktree add` does. A branch that only a remote
// has is made here, and tracks that. Anything else that names a commit, such as a
// tag, serves as the base: git would detach there, but a session always has a branch.
func resolveBranch(ctx context.Context, r *workspace.Repo, record *session.Record, name string) (base git.Head, err error) {
	if name == "-" {
		name = "@{-1}"
	}
	if strings.HasPrefix(name, "@{-") {
		previous, _ := r.Git.Git().Resolve(ctx, name) // If it names nothing, the error below says so.
		name = cmp.Or(previous.Branch(), name)
	}
	branch, err := worktree.LookUp(ctx, r.Git, name)
	switch {
	case err != nil:
		return base, err
	case branch.CheckedOutAt != "":
		return base, fault.New(fault.Busy, "the branch %q is checked out at %s", name, branch.CheckedOutAt).
			WithHint("start a branch of its own from it, with --base in place of --branch")
	case branch.Commit != "" && name[0] != '-':
		record.Branch, record.OwnBranch = name, false
		return git.Head{Commit: branch.Commit}, nil
	}
	if base, err = r.Git.Git().Resolve(ctx, name); err != nil || base.Commit != "" {
		return base, err
	}
	remote, commit, err := soleRemoteWith(ctx, r, name)
	if err != nil {
		return base, err
	}
	record.Branch = name
	if config, _ := r.GitConfig(); config.Get("branch.autosetupmerge") != "false" {
		g := r.Git.Common()
		err = errors.Join(g.SetConfig(ctx, "branch."+name+".remote", remote), g.SetConfig(ctx, "branch."+name+".merge", git.Heads+name))
	}
	return git.Head{Commit: commit}, err
}

// soleRemoteWith finds the remote that has a branch. Of several, checkout.defaultRemote must name one.
func soleRemoteWith(ctx context.Context, r *workspace.Repo, name string) (remote, commit string, err error) {
	commits := map[string]string{}
	for _, remote := range remotesOf(r) {
		if head, _ := r.Git.Git().Resolve(ctx, "refs/remotes/"+remote+"/"+name); head.Ref != "" && git.IsBranchName(name) {
			commits[remote] = head.Commit
		}
	}
	config, _ := r.GitConfig() // It has been read by now.
	having := slices.Sorted(maps.Keys(commits))
	switch preferred := config.Get("checkout.defaultremote"); {
	case len(having) == 1:
		return having[0], commits[having[0]], nil
	case commits[preferred] != "":
		return preferred, commits[preferred], nil
	case len(having) > 1:
		return "", "", fault.New(fault.Invalid, "the remotes %s each have a branch %q", strings.Join(having, " and "), name).
			WithHint("make the local branch from one of them, or set git's checkout.defaultRemote")
	}
	return "", "", fault.New(fault.NotFound, "this repository has no branch %.200q", name).
		WithHint("git branch --all lists the branches; without --branch, a session gets a new one")
}

// remotesOf lists the remotes that are fetched from, without running git.
func remotesOf(r *workspace.Repo) (names []string) {
	config, _ := r.GitConfig() // If that cannot be read, opening the session says so.
	for _, entry := range config {
		rest, ok := strings.CutPrefix(entry.Key, "remote.")
		if name, fetches := strings.CutSuffix(rest, ".fetch"); ok && fetches && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
