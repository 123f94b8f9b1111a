package core

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
)

// Prune removes the idle, clean sessions whose commits were merged, and deletes
// what can no longer be restored. Age alone removes no session.
func (r *Repo) Prune(ctx context.Context, p api.PruneParams) (api.Prune, error) {
	if !p.DryRun {
		r.recoverSteps(ctx)
	}
	result := api.Prune{Removed: []api.Verdict{}, Kept: []api.Verdict{}}
	records, unreadable, err := r.sessions.All()
	for name, err := range unreadable {
		result.Kept = append(result.Kept, api.Verdict{Name: name, Reason: fault.Sentence(err)})
	}
	slices.SortFunc(records, func(a, b session.Record) int { return a.CreatedAt.Compare(b.CreatedAt) })
	for _, record := range records {
		if record.Phase != session.Ready && !expired(record) {
			continue
		}
		reason, err := r.prune(ctx, record, p.DryRun)
		if err != nil {
			result.Kept = append(result.Kept, api.Verdict{Name: record.Name, Reason: err.Error()})
		} else {
			result.Removed = append(result.Removed, api.Verdict{Name: record.Name, Reason: reason})
		}
	}
	return result, cmp.Or(err, ctx.Err())
}

// prune returns why a session goes, or as an error why it stays.
func (r *Repo) prune(ctx context.Context, record session.Record, dryRun bool) (string, error) {
	h, err := r.handle(record)
	if err != nil {
		return "", err
	}
	if expired(record) {
		if err = h.checkExpirable(); err == nil && !dryRun {
			err = h.expire(ctx)
		}
		return "it was removed more than 7 days ago", err
	}
	if err = h.checkFinished(ctx); err == nil && !dryRun {
		err = h.remove(ctx, api.RemoveParams{})
	}
	return "it was merged into " + record.Into, err
}

func (h *handle) checkFinished(ctx context.Context) error {
	stays := func(reason string) error { return fault.New(fault.Failed, "%s", reason) }
	if err := cmp.Or(h.tree.Intact(h.record.Name), h.tree.Unlocked()); err != nil {
		return err
	} else if h.record.AgentActive() || h.record.Setup.State == api.SetupRunning || len(h.runs().Live(roleExec)) > 0 {
		return stays("something is running in it")
	}
	synced, err := h.publish(ctx)
	if err != nil {
		return err
	}
	head, err := h.tree.Head(ctx)
	if err != nil {
		return err
	}
	if committed, err := h.private().HasCommitted(ctx); err != nil || !committed || head.Commit == h.record.Base {
		return cmp.Or(err, stays("it has not committed yet"))
	}
	if !h.tree.Merged(ctx, head.Commit, h.record.Into) {
		return stays("its commits are not merged")
	}
	if len(synced.Notices) > 0 || len(synced.Stashes) > 0 {
		return stays("the agent has other branches or a stash")
	}
	if changed, err := h.tree.Uncommitted(ctx); err != nil || len(changed) > 0 {
		return cmp.Or(err, stays("it has uncommitted work"))
	}
	return nil
}

func expired(record session.Record) bool {
	return record.Phase == session.Removed && time.Since(record.Removal.At) > keepRemoved
}

// checkExpirable keeps the commits that the repository has no copy of.
func (h *handle) checkExpirable() error {
	if h.tree.HasSubmoduleCommits() || h.private().Unpublished() {
		return fault.New(fault.Failed, "it holds commits that exist nowhere else; restore it to push them, or delete %s", h.folder)
	}
	return nil
}

func (h *handle) expire(ctx context.Context) error {
	return h.nextStep(ctx, h.sessions.TryBegin, func(*session.Step) error {
		if !expired(h.record) {
			return nil
		}
		return h.forget(ctx, h.record)
	})
}
