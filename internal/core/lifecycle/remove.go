package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/run"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/worktree"
	"tyba-sidecar/internal/core/workspace"
)

// keepRemoved is how long a removed session can be restored.
const keepRemoved = 7 * 24 * time.Hour

// Remove ends a session's processes, tears it down and moves its worktree aside.
// It deletes nothing that Restore cannot bring back.
func Remove(ctx context.Context, r *workspace.Repo, p api.RemoveParams) (api.Session, error) {
	s, err := r.Find(p.Session)
	if err != nil {
		return api.Session{}, err
	}
	err = RemoveSession(ctx, s, p)
	return s.Present(), err
}

// RemoveSession is Remove for a session that has been found.
func RemoveSession(ctx context.Context, s *workspace.Session, p api.RemoveParams) error {
	return transit(ctx, s, func(*session.Transition) error {
		if s.Record.Phase != session.Ready {
			return nil // Another process has removed it meanwhile.
		}
		// From here on nothing new starts, so what is surveyed is all that there is.
		if err := s.UpdateIf(moveTo(session.Closing)); err != nil {
			return err
		}
		if err := closeDown(ctx, s, p); err != nil {
			s.Report("reopening it after a refused removal", s.UpdateIf(moveTo(session.Ready)))
			return err
		}
		return finishRemoval(context.WithoutCancel(ctx), s)
	})
}

// closeDown takes a session from Closing to Removing, the point of no return.
func closeDown(ctx context.Context, s *workspace.Session, p api.RemoveParams) (err error) {
	removal := session.Removal{Hollow: !store.Exists(s.Record.Path)}
	var notices []string
	switch {
	case s.Tree.Registered():
		if notices, err = windDown(ctx, s, p, &removal); err != nil {
			_ = s.Tree.Unpin(context.WithoutCancel(ctx)) // Pins that stay go when the session does.
		}
	case !removal.Hollow && !p.Force:
		err = s.Intact()
	default:
		removal.Abandoned = true
		notices, err = abandon(ctx, s)
	}
	if err != nil {
		return err
	}
	removal.At = time.Now().UTC()
	return s.UpdateDurably(moveTo(session.Removing, func(record *session.Record) {
		record.Removal = &removal
		record.SetNotices(session.AboutRemoval, notices...)
	}))
}

// windDown checks for work to lose, stops what runs, and tears the session down.
func windDown(ctx context.Context, s *workspace.Session, p api.RemoveParams, removal *session.Removal) (notices []string, err error) {
	if err := s.Tree.Unlocked(); err != nil {
		return nil, err
	}
	if removal.Hollow {
		// Publishing commits and tearing down both need a folder to run in.
		if err := s.Tree.Link(); err != nil {
			return nil, err
		}
		defer func() {
			if err != nil {
				_ = store.RemoveAll(s.Record.Path)
			}
		}()
	}
	work, err := secure(ctx, s, p.Force, removal.Hollow)
	if err != nil {
		return nil, err
	}
	teardownDue, notices, err := run.AdmitTeardown(ctx, s, p)
	if err != nil {
		return nil, err
	}
	if run.StopAll(s) { // An agent can write until it has ended.
		if work, err = secure(ctx, s, p.Force, removal.Hollow); err != nil {
			return nil, err
		}
	}
	if teardownDue {
		if err := run.TearDown(ctx, s); err != nil && (!p.Force || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			notices = append(notices, err.Error())
		}
		if work, err = secure(ctx, s, true, removal.Hollow); err != nil {
			return nil, err
		}
	}
	removal.Head, removal.DeleteBranch = work.Head, work.mergedTip
	kept, err := keep(ctx, s, work)
	return append(notices, kept...), err
}

// abandon is windDown for a worktree that git no longer knows.
func abandon(ctx context.Context, s *workspace.Session) (notices []string, err error) {
	run.StopAll(s)
	if run.TeardownDue(s) {
		notices = append(notices, "teardown did not run, because git no longer knows the worktree")
	}
	last, err := s.Private().LastResult()
	if err != nil || !store.Exists(s.Repo.Git.CommonDir) {
		return notices, err
	}
	kept, err := keep(ctx, s, secured{Work: Work{Private: last}, unmerged: true})
	return append(notices, kept...), err
}

// secured is a session's work, pinned against git gc, and the fate of its branch.
type secured struct {
	Work
	mergedTip string // of the session's branch, if that holds nothing of its own
	unmerged  bool   // that branch is there, and stays
}

// secure pins the session's work. Unless forced, it refuses uncommitted work.
func secure(ctx context.Context, s *workspace.Session, force, hollow bool) (work secured, err error) {
	if work.Private, err = s.Publish(ctx); err != nil && !force {
		return work, err // With force, the private git directory is kept for a restore.
	}
	var group errgroup.Group
	if !hollow && !force {
		group.Go(func() (err error) { work.Uncommitted, err = s.Tree.Uncommitted(ctx); return err })
	}
	group.Go(func() (err error) {
		if work.Head, err = s.Tree.Head(ctx); err != nil {
			return err
		}
		work.mergedTip, work.unmerged, err = judgeBranch(ctx, s, work.Head)
		return errors.Join(err, s.Tree.Pin(ctx, work.Head, work.mergedTip, force || hollow))
	})
	if err := group.Wait(); err != nil || len(work.Uncommitted) == 0 {
		return work, err
	}
	ref := s.Record.Ref()
	return work, fault.New(fault.Uncommitted, "%q has uncommitted work", ref.Name).WithFiles(work.Uncommitted).
		WithHint("commit it, or remove the session all the same: it can be restored for 7 days").
		Offering(api.ActionDiff.On(ref), api.ActionForceRemove.On(ref))
}

func judgeBranch(ctx context.Context, s *workspace.Session, head git.Head) (mergedTip string, unmerged bool, err error) {
	record, tip := s.Record, head.Commit
	if head.Branch() != record.Branch {
		branch, err := worktree.LookUp(ctx, s.Repo.Git, record.Branch)
		tip = branch.Commit
		if err != nil || tip == "" {
			return "", false, err
		}
	}
	if record.OwnBranch && (tip == record.Base && record.BaseIsKept || s.Tree.Merged(ctx, tip, record.Into)) {
		return tip, false, nil
	}
	return "", true, nil
}

// keep gives a branch to work that has none, and says what stays.
func keep(ctx context.Context, s *workspace.Session, work secured) (notices []string, err error) {
	loose := map[string]string{}
	if work.Head.Ref == "" && work.Head.Commit != "" {
		loose["detached"] = work.Head.Commit
	}
	for i, stash := range work.Private.Stashes {
		loose[fmt.Sprint("stash", i)] = stash
	}
	for i, tip := range work.Private.Tips { // By now, only a tag's commits can lack a branch.
		loose[fmt.Sprint("tag", i)] = tip
	}
	kept, err := s.Tree.Rescue(ctx, loose)
	if work.unmerged {
		kept = append([]string{s.Record.Branch}, kept...)
	}
	if len(kept) > 0 {
		notices = append(notices, "its work stays on "+strings.Join(kept, ", "))
	}
	if s.Reload() == nil {
		notices = append(notices, s.Record.Notices[session.AboutGit]...)
	}
	return notices, err
}

func finishRemoval(ctx context.Context, s *workspace.Session) error {
	if err := s.Tree.PutAway(ctx, s.Record.Removal.DeleteBranch); err != nil {
		return err
	}
	if err := release(s.Repo, s.Record); err != nil {
		return err
	}
	defer spawnChores(s.Repo)
	return s.UpdateIf(moveTo(session.Removed))
}
