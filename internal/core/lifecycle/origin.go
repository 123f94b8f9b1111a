package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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

// origin is where a new session starts from.
type origin struct {
	record session.Record // lacks a name, a path and ports
	stem   string
	taken  func(name string) bool // by a branch

	prefix, newBranch string
}

// branchFor names the branch of the session, once it has a name of its own.
func (from origin) branchFor(name string) string {
	return cmp.Or(from.record.Branch, from.newBranch, from.prefix+name)
}

func originOf(ctx context.Context, r *workspace.Repo, id string, p api.CreateParams) (from origin, err error) {
	named := slices.DeleteFunc([]bool{p.Base != "", p.Branch != "", p.PR != 0}, func(given bool) bool { return !given })
	if len(named) > 1 || p.PR < 0 {
		return from, fault.New(fault.Invalid, "a session starts from one base, branch or pull request").
			WithHint("name only one, and a pull request by its number")
	}
	if p.NewBranch != "" && p.Branch != "" {
		return from, fault.New(fault.Invalid, "a session works on an existing branch, or makes a new one").
			WithHint("to start a new branch from an existing one, name that as the base")
	}
	from.prefix, from.newBranch = prefixOf(r), p.NewBranch
	from.record = session.Record{
		ID: id, Phase: session.Creating, CreatedAt: time.Now().UTC(), Repo: r.Git, OwnBranch: true,
		FromCheckout: len(named) == 0, PR: p.PR, Untrusted: p.PR != 0,
		Setup: api.Setup{State: api.SetupNone}, Agent: api.Agent{State: api.AgentNone},
	}
	from.stem = stemOf(p)
	var group errgroup.Group
	var files consent.Files
	group.Go(func() (err error) {
		if p.Branch != "" {
			// Whether the session needs a branch of its own depends on what the name turns out to mean.
			err = resolveOrigin(ctx, r, &from.record, p)
		}
		if err == nil {
			from.taken, err = takenNames(ctx, r, p.NewBranch == "" && (p.Branch == "" || from.record.Branch == ""))
		}
		return err
	})
	if p.Branch == "" {
		group.Go(func() error { return resolveOrigin(ctx, r, &from.record, p) })
	}
	if p.NewBranch != "" {
		group.Go(func() error { return checkNewBranch(ctx, r, p.NewBranch) })
	}
	var behind string
	if p.Branch == "" && p.PR == 0 {
		group.Go(func() error { behind = behindNotice(ctx, r, cmp.Or(p.Base, "HEAD")); return nil })
	}
	if len(named) == 0 {
		group.Go(func() (err error) { files, err = review.CheckoutFiles(ctx, r); return err })
	}
	if err = group.Wait(); err == nil && len(named) > 0 {
		files, err = consent.ReadCommit(ctx, r.Git.Git(), from.record.Base)
	}
	from.record.SetNotices(aboutBase, behind)
	from.record.Versions = review.VersionsOf(files)
	return from, err
}

// aboutBase is the topic of the notice that the base was out of date.
const aboutBase session.Topic = "base"

// behindNotice says so if the base is a branch that lacks commits which have been fetched for it.
func behindNotice(ctx context.Context, r *workspace.Repo, base string) string {
	if base[0] == '-' || len(remotesOf(r)) == 0 {
		return ""
	}
	// It fails for a base that has no upstream.
	count, err := r.Git.Git().Line(ctx, "rev-list", "--count", base+".."+base+"@{upstream}", "--")
	if err != nil || count == "0" {
		return ""
	}
	names, _ := r.Git.Git().Output(ctx, "rev-parse", "--abbrev-ref", base, base+"@{upstream}")
	branch, upstream, _ := strings.Cut(strings.TrimSpace(names), "\n")
	return fmt.Sprintf("it started from %s, which was %s behind %s", branch, commits(count), upstream)
}

func commits(count string) string {
	if count == "1" {
		return "1 commit"
	}
	return count + " commits"
}

func resolveOrigin(ctx context.Context, r *workspace.Repo, record *session.Record, p api.CreateParams) (err error) {
	var head git.Head
	switch {
	case p.PR != 0:
		head.Commit, err = fetchPullRequest(ctx, r, record.ID, p.PR)
	case p.Branch != "":
		head, err = resolveBranch(ctx, r, record, p.Branch)
	default:
		head, err = r.Resolve(ctx, p.Base)
	}
	record.BaseIsKept = head.Ref != "" || p.PR != 0 || record.Branch != ""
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
