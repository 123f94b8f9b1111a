package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/run"
	"tyba-sidecar/internal/core/workspace"
)

// Prune removes the idle, clean sessions whose commits were merged, and deletes
// what can no longer be restored. Age alone removes no session.
func Prune(ctx context.Context, r *workspace.Repo, p api.PruneParams) (api.Prune, error) {
	result := api.Prune{Removed: []api.Verdict{}, Kept: []api.Verdict{}}
	records, unreadable, err := r.Sessions.All()
	for name, err := range unreadable {
		result.Kept = append(result.Kept, api.Verdict{Name: name, Reason: fault.Sentence(err)})
	}
	slices.SortFunc(records, func(a, b session.Record) int { return a.CreatedAt.Compare(b.CreatedAt) })
	for _, record := range records {
		if record.Phase != session.Ready && !expired(record) {
			continue
		}
		reason, err := prune(ctx, r, record, p.DryRun)
		if err != nil {
			result.Kept = append(result.Kept, api.Verdict{Name: record.Name, Reason: err.Error()})
		} else {
			result.Removed = append(result.Removed, api.Verdict{Name: record.Name, Reason: reason})
		}
	}
	return result, cmp.Or(err, ctx.Err())
}

// prune returns why a session goes, or as an error why it stays.
func prune(ctx context.Context, r *workspace.Repo, record session.Record, dryRun bool) (string, error) {
	s, err := r.Session(record)
	if err != nil {
		return "", err
	}
	if expired(record) {
		if err = checkExpirable(s); err == nil && !dryRun {
			err = expire(ctx, s)
		}
		return "it was removed more than 7 days ago", err
	}
	if err = checkFinished(ctx, s); err == nil && !dryRun {
		err = RemoveSession(ctx, s, api.RemoveParams{})
	}
	return "it was merged into " + record.Into, err
}

func checkFinished(ctx context.Context, s *workspace.Session) error {
	stays := func(reason string) error { return fault.New(fault.Failed, "%s", reason) }
	if err := cmp.Or(s.Intact(), s.Tree.Unlocked()); err != nil {
		return err
	} else if run.Busy(s) {
		return stays("something is running in it")
	}
	work, err := Survey(ctx, s)
	if err != nil {
		return err
	}
	if committed, err := s.Private().HasCommitted(ctx); err != nil || !committed || work.Head.Commit == s.Record.Base {
		return cmp.Or(err, stays("it has not committed yet"))
	}
	if !s.Tree.Merged(ctx, work.Head.Commit, s.Record.Into) {
		return stays("its commits are not merged")
	}
	if loose := work.Loose(); loose != "" {
		return stays(loose)
	}
	return nil
}

func expired(record session.Record) bool {
	return record.Phase == session.Removed && time.Since(record.Removal.At) > keepRemoved
}

// checkExpirable keeps the commits that the repository has no copy of.
func checkExpirable(s *workspace.Session) error {
	if s.Tree.HasSubmoduleCommits() || s.Private().Unpublished() {
		return fault.New(fault.Failed, "it holds commits that exist nowhere else; restore it to push them, or delete %s", s.Folder)
	}
	return nil
}

func expire(ctx context.Context, s *workspace.Session) error {
	return tryTransit(ctx, s, func(*session.Transition) error {
		if !expired(s.Record) {
			return nil
		}
		return forget(ctx, s.Repo, s.Record)
	})
}
