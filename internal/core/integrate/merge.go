package integrate

import (
	"context"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/lifecycle"
	"tyba-sidecar/internal/core/workspace"
)

// Merge brings a session's commits into the branch that it came from. If it
// cannot, nothing changes.
func Merge(ctx context.Context, r *workspace.Repo, p api.MergeParams) (api.Merge, error) {
	s, err := r.FindIntact(p.Session)
	if err != nil {
		return api.Merge{}, err
	}
	name, into := s.Record.Name, s.Record.Into
	if into == "" {
		return api.Merge{}, fault.New(fault.Failed, "%q did not come from a branch", name).
			WithHint("check out the branch that should have its work, and run `git merge %s`", s.Record.Branch)
	}
	work, err := lifecycle.Survey(ctx, s)
	switch {
	case err != nil:
		return api.Merge{}, err
	case work.Private.Diverged:
		return api.Merge{}, fault.New(fault.Conflict, "nothing was merged").WithHint("%s", strings.Join(work.Private.Notices, "; "))
	case len(work.Uncommitted) > 0:
		return api.Merge{}, fault.New(fault.Uncommitted, "nothing was merged, because %q has uncommitted work", name).
			WithFiles(work.Uncommitted).WithHint("commit it, then merge again")
	}
	var merged api.Merge
	err = store.Locked(ctx, r.File("merge.lock"), func() (err error) {
		merged, err = s.Tree.Merge(ctx, work.Head.Commit, into, p.Squash)
		return err
	})
	merged.Notices = append(append([]string{}, work.Private.Notices...), merged.Notices...)
	return merged, err
}
