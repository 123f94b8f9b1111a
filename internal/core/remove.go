package core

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
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/privategit"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// keepRemoved is how long a removed session can be restored.
const keepRemoved = 7 * 24 * time.Hour

// Remove ends a session's processes, tears it down and moves its worktree aside.
// It deletes nothing that Restore cannot bring back.
func (r *Repo) Remove(ctx context.Context, p api.RemoveParams) (api.Session, error) {
	h, err := r.find(p.Session)
	if err != nil {
		return api.Session{}, err
	}
	err = h.remove(ctx, p)
	return present(h.record), err
}

// survey is the state of a session's work.
type survey struct {
	uncommitted []string
	head        git.Head
	private     privategit.Result
	mergedTip   string // of the session's branch, if that holds nothing of its own
	unmerged    bool   // that branch is there, and stays
}

func (h *handle) remove(ctx context.Context, p api.RemoveParams) error {
	return h.nextStep(ctx, h.sessions.Begin, func(*session.Step) error {
		if h.record.Phase != session.Ready {
			return nil // another process has removed it meanwhile
		}
		return h.setAside(ctx, p)
	})
}

func (h *handle) setAside(ctx context.Context, p api.RemoveParams) (err error) {
	removal := session.Removal{Hollow: !store.Exists(h.record.Path)}
	var notices []string
	switch {
	case h.tree.Registered():
		if notices, err = h.windDown(ctx, p, &removal); err != nil {
			_ = h.tree.Unpin(context.WithoutCancel(ctx)) // else they go when the session does
			return err
		}
	case !removal.Hollow && !p.Force:
		return h.tree.Intact(h.record.Name)
	default:
		removal.Abandoned = true
		if notices, err = h.abandon(ctx); err != nil {
			return err
		}
	}
	removal.At = time.Now().UTC()
	record, err := h.sessions.UpdateDurable(h.record.ID, func(record *session.Record) error {
		record.Phase, record.Removal = session.Removing, &removal
		record.SetNotices(session.AboutRemoval, notices...)
		return nil
	})
	if err != nil {
		return err
	}
	h.record = record
	return h.finishRemoval(context.WithoutCancel(ctx))
}

// windDown does all that comes before the point of no return.
func (h *handle) windDown(ctx context.Context, p api.RemoveParams, removal *session.Removal) (notices []string, err error) {
	if err := h.tree.Unlocked(); err != nil {
		return nil, err
	}
	if removal.Hollow {
		// Publishing commits and tearing down both need a folder to run in.
		if err := h.tree.Link(); err != nil {
			return nil, err
		}
		defer func() {
			if err != nil {
				_ = store.RemoveAll(h.record.Path)
			}
		}()
	}
	work, err := h.survey(ctx, p.Force, removal.Hollow)
	if err != nil {
		return nil, err
	}
	steps, notices, err := h.planTeardown(ctx, p)
	if err != nil {
		return nil, err
	}
	if h.stopAll() { // an agent can write until it has ended
		if work, err = h.survey(ctx, p.Force, removal.Hollow); err != nil {
			return nil, err
		}
	}
	if len(steps) > 0 {
		if err := h.tearDown(ctx); err != nil && (!p.Force || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			notices = append(notices, err.Error())
		}
		if work, err = h.survey(ctx, true, removal.Hollow); err != nil {
			return nil, err
		}
	}
	removal.Head, removal.DeleteBranch = work.head, work.mergedTip
	kept, err := h.keep(ctx, work)
	return append(notices, kept...), err
}

// abandon is windDown for a worktree that git no longer knows.
func (h *handle) abandon(ctx context.Context) (notices []string, err error) {
	h.stopAll()
	if steps, _, _, _ := h.teardownSteps(); len(steps) > 0 {
		notices = append(notices, "teardown did not run, because git no longer knows the worktree")
	}
	last, err := h.private().LastResult()
	if err != nil || !store.Exists(h.repo.CommonDir) {
		return notices, err
	}
	kept, err := h.keep(ctx, survey{private: last, unmerged: true})
	return append(notices, kept...), err
}

func (h *handle) survey(ctx context.Context, force, hollow bool) (work survey, err error) {
	synced, err := h.publish(ctx)
	if err != nil && !force {
		return work, err // with force, the private git directory is kept for a restore
	}
	work.private = synced
	var group errgroup.Group
	group.Go(func() (err error) {
		if !hollow && !force {
			work.uncommitted, err = h.tree.Uncommitted(ctx)
		}
		return err
	})
	group.Go(func() (err error) {
		if work.head, err = h.tree.Head(ctx); err != nil {
			return err
		}
		work.mergedTip, work.unmerged, err = h.judgeBranch(ctx, work.head)
		return errors.Join(err, h.tree.Pin(ctx, work.head, work.mergedTip, force || hollow))
	})
	if err := group.Wait(); err != nil || len(work.uncommitted) == 0 {
		return work, err
	}
	return work, fault.New(fault.Uncommitted, "%q has uncommitted work", h.record.Name).WithFiles(work.uncommitted).
		WithHint("commit it, or run `tyba-sidecar remove %s --force`; `restore` undoes that for 7 days", h.record.Name)
}

func (h *handle) judgeBranch(ctx context.Context, head git.Head) (mergedTip string, unmerged bool, err error) {
	tip := head.Commit
	if head.Branch() != h.record.Branch {
		branch, err := worktree.LookUp(ctx, h.repo, h.record.Branch)
		tip = branch.Commit
		if err != nil || tip == "" {
			return "", false, err
		}
	}
	if h.record.OwnBranch && (tip == h.record.Base && h.record.BaseIsKept || h.tree.Merged(ctx, tip, h.record.Into)) {
		return tip, false, nil
	}
	return "", true, nil
}

// keep gives a branch to work that has none, and says what stays.
func (h *handle) keep(ctx context.Context, work survey) (notices []string, err error) {
	loose := map[string]string{}
	if work.head.Ref == "" && work.head.Commit != "" {
		loose["detached"] = work.head.Commit
	}
	for i, stash := range work.private.Stashes {
		loose[fmt.Sprint("stash", i)] = stash
	}
	for i, tip := range work.private.Tips { // by now, only a tag's commits can lack a branch
		loose[fmt.Sprint("tag", i)] = tip
	}
	kept, err := h.tree.Rescue(ctx, loose)
	if work.unmerged {
		kept = append([]string{h.record.Branch}, kept...)
	}
	if len(kept) > 0 {
		notices = append(notices, "its work stays on "+strings.Join(kept, ", "))
	}
	if _, loadErr := h.current(); loadErr == nil {
		notices = append(notices, h.record.Notices[session.AboutGit]...)
	}
	return notices, err
}

func (h *handle) finishRemoval(ctx context.Context) error {
	if err := h.tree.PutAway(ctx, h.record.Removal.DeleteBranch); err != nil {
		return err
	}
	if err := h.release(h.record); err != nil {
		return err
	}
	defer h.spawnChores()
	return h.update(func(record *session.Record) { record.Phase = session.Removed })
}
