package core

import (
	"context"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
)

// Merge brings a session's commits into the branch that it came from. If it
// cannot, nothing changes.
func (r *Repo) Merge(ctx context.Context, p api.MergeParams) (api.Merge, error) {
	h, err := r.findIntact(p.Session)
	if err != nil {
		return api.Merge{}, err
	}
	name, into := h.record.Name, h.record.Into
	if into == "" {
		return api.Merge{}, fault.New(fault.Failed, "%q did not come from a branch", name).
			WithHint("check out the branch that should have its work, and run `git merge %s`", h.record.Branch)
	}
	synced, err := h.publish(ctx)
	if err != nil {
		return api.Merge{}, err
	} else if synced.Diverged {
		return api.Merge{}, fault.New(fault.Conflict, "nothing was merged").WithHint("%s", strings.Join(synced.Notices, "; "))
	}
	if changed, err := h.tree.Uncommitted(ctx); err != nil {
		return api.Merge{}, err
	} else if len(changed) > 0 {
		return api.Merge{}, fault.New(fault.Uncommitted, "nothing was merged, because %q has uncommitted work", name).
			WithFiles(changed).WithHint("commit it, then merge again")
	}
	head, err := h.tree.Head(ctx)
	if err != nil {
		return api.Merge{}, err
	}
	var merged api.Merge
	err = store.Locked(context.Background(), r.file("merge.lock"), func() (err error) {
		merged, err = h.tree.Merge(ctx, head.Commit, into, p.Squash)
		return err
	})
	merged.Notices = append(append([]string{}, synced.Notices...), merged.Notices...)
	return merged, err
}
