package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/input/consent"
	"tyba-sidecar/internal/core/review"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/worktree"
	"tyba-sidecar/internal/core/workspace"
)

const branchPrefix = "tyba/"

// origin is where a new session starts from.
type origin struct {
	record session.Record // lacks a name, a path and ports
	stem   string
	taken  func(name string) bool // by a branch
}

func originOf(ctx context.Context, r *workspace.Repo, id string, p api.CreateParams) (from origin, err error) {
	named := slices.DeleteFunc([]bool{p.Base != "", p.Branch != "", p.PR != 0}, func(given bool) bool { return !given })
	if len(named) > 1 || p.PR < 0 {
		return from, fault.New(fault.Invalid, "a session starts from one base, branch or pull request").
			WithHint("name only one, and a pull request by its number")
	}
	from.record = session.Record{
		ID: id, Phase: session.Creating, CreatedAt: time.Now().UTC(), Repo: r.Git, OwnBranch: true,
		FromCheckout: len(named) == 0, PR: p.PR, Untrusted: p.PR != 0,
		Setup: api.Setup{State: api.SetupNone}, Agent: api.Agent{State: api.AgentNone},
	}
	from.stem = session.Stem(cmp.Or(p.Name, p.Branch))
	if p.Name == "" && p.PR != 0 {
		from.stem = fmt.Sprintf("pr-%d", p.PR)
	}
	var group errgroup.Group
	var files consent.Files
	group.Go(func() (err error) { from.taken, err = takenNames(ctx, r, p.Branch == ""); return err })
	group.Go(func() error { return resolveOrigin(ctx, r, &from.record, p) })
	if len(named) == 0 {
		group.Go(func() (err error) { files, err = review.CheckoutFiles(ctx, r); return err })
	}
	if err = group.Wait(); err == nil && len(named) > 0 {
		files, err = consent.ReadCommit(ctx, r.Git.Git(), from.record.Base)
	}
	from.record.Versions = review.VersionsOf(files)
	return from, err
}

// takenNames tells which names have a branch, as a removed session's may. It
// ignores case, as the file systems of macOS do.
func takenNames(ctx context.Context, r *workspace.Repo, needsBranch bool) (func(string) bool, error) {
	clash := git.Heads + strings.TrimSuffix(branchPrefix, "/")
	refs, err := r.Git.Common().Refs(ctx, clash)
	if refs[clash] != "" && needsBranch {
		return nil, fault.New(fault.Failed, "a branch named tyba keeps git from making the branch tyba/NAME").
			WithHint("rename it: `git branch -m tyba tyba-main`")
	}
	taken := map[string]bool{}
	for ref := range refs {
		name, _, _ := strings.Cut(strings.TrimPrefix(ref, git.Heads+branchPrefix), "/")
		taken[strings.ToLower(name)] = true
	}
	return func(name string) bool { return needsBranch && taken[strings.ToLower(name)] }, err
}

func resolveOrigin(ctx context.Context, r *workspace.Repo, record *session.Record, p api.CreateParams) (err error) {
	var head git.Head
	switch {
	case p.PR != 0:
		head.Commit, err = fetchPullRequest(ctx, r, record.ID, p.PR)
	case p.Branch != "":
		record.Branch = p.Branch
		head.Commit, record.OwnBranch, err = resolveBranch(ctx, r, p.Branch)
	default:
		head, err = r.Resolve(ctx, p.Base)
	}
	record.BaseIsKept = head.Ref != "" || p.PR != 0 || p.Branch != ""
	record.Base, record.Into = head.Commit, head.Branch()
	if err != nil || record.Into != "" {
		return err
	}
	// Work that starts from origin/main belongs on main; any other, on the checkout's branch.
	if remote, ok := strings.CutPrefix(head.Ref, "refs/remotes/"); ok {
		_, name, _ := strings.Cut(remote, "/")
		if local, _ := r.Git.Git().Resolve(ctx, git.Heads+name); local.Commit != "" {
			record.Into = name
			return nil
		}
	}
	head, err = r.Git.Git().Resolve(ctx, "HEAD")
	record.Into = head.Branch()
	return err
}

// resolveBranch finds a branch to work on. One that only a remote has is new here.
func resolveBranch(ctx context.Context, r *workspace.Repo, name string) (commit string, isNew bool, err error) {
	branch, err := worktree.LookUp(ctx, r.Git, name)
	if err != nil {
		return "", false, err
	} else if branch.CheckedOutAt != "" {
		return "", false, fault.New(fault.Busy, "the branch %q is checked out at %s", name, branch.CheckedOutAt).
			WithHint("start a branch of its own from it, with --base in place of --branch")
	} else if branch.Commit != "" && name[0] != '-' {
		return branch.Commit, false, nil
	}
	if remote, err := remote(ctx, r); err == nil && name[0] != '-' {
		if head, _ := r.Git.Git().Resolve(ctx, "refs/remotes/"+remote+"/"+name); head.Ref != "" {
			return head.Commit, true, nil
		}
	}
	return "", false, fault.New(fault.NotFound, "this repository has no branch %.200q", name).
		WithHint("`git branch --all` lists the branches; without --branch, a session gets a new one")
}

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
		WithHint("add one with `git remote add origin URL`"))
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
		return "", fault.New(fault.Failed, "%v", err).WithHint("check that `git fetch %s` works without asking for a password", remote)
	}
	refs, err := r.Git.Common().Refs(ctx, pin)
	if commit := cmp.Or(refs[pin+kinds[0]], refs[pin+kinds[1]]); commit != "" || err != nil {
		return commit, err
	}
	return "", fault.New(fault.NotFound, "the remote %s has no pull request %d", remote, number).WithHint("check the number")
}
