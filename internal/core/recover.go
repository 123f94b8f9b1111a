package core

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// recoverSteps finishes or undoes whatever a killed process left half done,
// and reports whether there was any such thing.
func (r *Repo) recoverSteps(ctx context.Context) (found bool) {
	for _, id := range r.sessions.Pending() {
		if step, _ := r.sessions.TryBegin(id); step != nil {
			step.End(r.settle(ctx, id) == nil)
			found = true
		}
	}
	return found
}

// firstStep runs do, which makes a session of that id. If it fails, it is undone.
func (r *Repo) firstStep(ctx context.Context, id string, do func(*session.Step) (*handle, error)) (*handle, error) {
	step, err := r.sessions.Begin(id)
	if err != nil {
		return nil, err
	}
	h, err := do(step)
	step.End(err == nil || r.settle(ctx, id) == nil)
	return h, err
}

// nextStep runs do on a session's current record, once begin has given it the
// right. The last holder may have been killed a moment ago, and ending this step
// erases the only sign of that, so it settles first.
func (h *handle) nextStep(ctx context.Context, begin func(id string) (*session.Step, error), do func(*session.Step) error) (err error) {
	step, err := begin(h.record.ID)
	if step == nil {
		return cmp.Or[error](err, fault.New(fault.Busy, "another process is at work on it"))
	}
	defer func() { step.End(err == nil) }()
	if err := h.settle(ctx, h.record.ID); err != nil {
		return err
	}
	if _, err := h.current(); err != nil {
		return err
	}
	return do(step)
}

// settle brings a session to a phase in which it can stay. The caller holds its Step.
func (r *Repo) settle(ctx context.Context, id string) error {
	ctx = context.WithoutCancel(ctx)
	record, err := r.sessions.Load(id)
	if errors.Is(err, fs.ErrNotExist) {
		return r.forget(ctx, session.Record{ID: id})
	} else if err != nil {
		return err
	}
	h, err := r.handle(record)
	if err != nil {
		return err
	}
	switch h.record.Phase {
	case session.Creating:
		return h.undoCreation(ctx)
	case session.Removing:
		return h.finishRemoval(ctx)
	case session.Restoring:
		return h.finishRestore(ctx)
	case session.Removed:
		return h.release(session.Record{ID: id}) // a restore may have got as far as a name
	case session.Ahead:
		return r.sessions.ReleaseName(id, "") // as may a claim
	}
	return nil
}

func (h *handle) undoCreation(ctx context.Context) error {
	if h.record.ScriptRan || h.record.CommandRan {
		// A spare that was set up ahead has a teardown due, which can take long.
		defer h.spawnChores()
		name := h.record.Name
		err := h.update(func(record *session.Record) { record.Phase, record.AheadKey, record.Name = session.Ahead, "", "" })
		return errors.Join(err, h.sessions.ReleaseName(h.record.ID, name))
	}
	return h.discard(ctx)
}

// discard deletes a session that no user or agent has worked in.
func (h *handle) discard(ctx context.Context) error {
	newBranchAt := ""
	if h.record.OwnBranch && h.record.Branch != "" {
		newBranchAt = h.record.Base
	}
	if err := h.tree.Discard(ctx, newBranchAt); err != nil {
		return err
	}
	return h.forget(ctx, h.record)
}

// forget deletes all that the product keeps of a session, its record last.
func (r *Repo) forget(ctx context.Context, record session.Record) error {
	if store.Exists(r.repo.CommonDir) {
		if err := r.repo.Common().DeleteRefs(ctx, worktree.Worktree{ID: record.ID}.Pins()); err != nil {
			return err
		}
	}
	if err := errors.Join(r.release(record), r.unlistAhead(record.ID)); err != nil {
		return err
	}
	return r.sessions.Delete(record.ID)
}

// release frees a session's name and ports.
func (r *Repo) release(record session.Record) error {
	return errors.Join(r.sessions.ReleaseName(record.ID, record.Name), r.ports().Release(r.sessions.Folder(record.ID), record.Port))
}
