package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/worktree"
	"tyba-sidecar/internal/core/workspace"
)

// rebuild replaces a damaged record, as a power cut can leave one, with what git
// and the data folder still tell. Whatever they do not, it assumes the careful
// way: the branch is not the product's to delete, and an agent has run.
func rebuild(ctx context.Context, r *workspace.Repo, id, name string) (api.Session, error) {
	folder := r.Sessions.Folder(id)
	if trash := (worktree.Worktree{Dir: string(folder)}).Trashed(); store.Exists(trash) {
		return api.Session{}, fault.New(fault.Failed, "%s was removed, and with its record damaged it cannot be a worktree again", name).
			WithHint("its commits are on its branch, and the files that it had changed are in %s", trash)
	}
	record := session.Record{
		ID: id, Name: name, Phase: session.Ready, CreatedAt: time.Now().UTC(), Repo: r.Git, Path: worktreeOf(r.Machine, id),
		Included: true, Touched: true, Setup: api.Setup{State: api.SetupNone}, Agent: api.Agent{State: api.AgentNone},
	}
	record.SetNotices(session.AboutRemoval,
		"its record was rebuilt, so setup counts as not run, and its branch is yours to merge and delete with git")
	s, err := r.Session(record)
	if err != nil {
		return api.Session{}, err
	}
	fetched, err := r.Git.Common().Refs(ctx, s.Tree.Pins()+"fetched/")
	if err != nil {
		return api.Session{}, err
	}
	record.Untrusted = len(fetched) > 0
	_, _ = fmt.Sscanf(name, "pr-%d", &record.PR) // only for messages
	head, _ := s.Tree.Head(ctx)                  // a missing worktree is reported as for any session
	fork, _ := r.Git.Git().Line(ctx, "merge-base", "HEAD", head.Commit)
	record.Base, record.Branch = cmp.Or(fork, head.Commit), cmp.Or(head.Branch(), branchPrefix+name)
	record.Port = r.Machine.Ports().Of(folder)
	if record.Port == 0 {
		record.Port, err = r.Machine.Ports().Lease(folder, 0)
	}
	if err == nil && name == id {
		_, err = r.Sessions.ClaimName(id, name, func(string) bool { return false })
	}
	if err == nil {
		err = r.Sessions.Create(record)
	}
	return r.Machine.Present(record), err
}

// worktreeOf finds a session's worktree by the id in its name. If there is none,
// it returns a path at which there is nothing.
func worktreeOf(m *workspace.Machine, id string) string {
	repos, _ := store.Names(m.File("worktrees"))
	for _, repo := range repos {
		names, _ := store.Names(m.File("worktrees", repo))
		if i := slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, "-"+id) }); i >= 0 {
			return m.File("worktrees", repo, names[i])
		}
	}
	return m.File("worktrees", "lost", "lost-"+id)
}
