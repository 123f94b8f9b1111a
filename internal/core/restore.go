package core

import (
	"context"
	"fmt"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/git"
)

// lastRemoved finds a removed session by its name, or by its id.
func (r *Repo) lastRemoved(name string) (last session.Record, ok bool) {
	records, _, _ := r.sessions.All()
	for _, record := range records {
		if record.SetAside() && (record.Name == session.Named(name) || record.ID == name) && (!ok || record.Removal.At.After(last.Removal.At)) {
			last, ok = record, true
		}
	}
	return last, ok
}

// Restore brings a removed session back, at its old path, or one whose record is damaged.
func (r *Repo) Restore(ctx context.Context, p api.SessionParams) (api.Session, error) {
	if id, ok := r.sessions.Damaged(session.Named(p.Session)); ok {
		return r.rebuild(ctx, id, session.Named(p.Session))
	}
	record, ok := r.lastRemoved(p.Session)
	if !ok {
		return api.Session{}, fault.New(fault.NotFound, "no removed session is named %.80q", p.Session).
			WithHint("`tyba-sidecar list --removed` shows those of the last 7 days")
	}
	r.recoverSteps(ctx)
	h, err := r.handle(record)
	if err != nil {
		return api.Session{}, err
	}
	err = h.nextStep(ctx, h.sessions.Begin, func(*session.Step) error {
		if h.record.Phase != session.Removed {
			return nil // settling has brought it back, or another process has
		}
		return h.restore(context.WithoutCancel(ctx))
	})
	if err != nil {
		return api.Session{}, err
	}
	return present(h.record), nil
}

func (h *handle) restore(ctx context.Context) error {
	if !h.tree.Restorable() {
		return fault.New(fault.Failed, "git no longer knew %q when it was removed, so it cannot be a worktree again", h.record.Name).
			WithHint("any files that it had are in %s", h.tree.Trashed())
	}
	if err := h.tree.Vacate(); err != nil {
		return err
	}
	hasBranch, err := h.takenNames(ctx, h.record.Removal.DeleteBranch != "")
	if err != nil {
		return err
	}
	name, err := h.sessions.ClaimName(h.record.ID, h.record.Name, func(name string) bool { return name != h.record.Name && hasBranch(name) })
	if err != nil {
		return err
	}
	port, err := h.ports().Lease(h.folder, h.record.Port)
	if err != nil {
		return err
	}
	err = h.update(func(record *session.Record) {
		// Whoever has taken the name has the deleted branch's too.
		if removal := record.Removal; name != record.Name && removal.DeleteBranch != "" && record.Branch == branchPrefix+record.Name {
			if removal.Head.Branch() == record.Branch {
				removal.Head.Ref = git.Heads + branchPrefix + name
			}
			record.Branch = branchPrefix + name
		}
		record.Phase, record.Name, record.Port = session.Restoring, name, port
	})
	if err != nil {
		return err
	}
	return h.finishRestore(ctx)
}

func (h *handle) finishRestore(ctx context.Context) error {
	removal := h.record.Removal
	attached, err := h.tree.BringBack(ctx, removal.Head, removal.DeleteBranch)
	if err != nil {
		return err
	}
	var notices []string
	if removal.Hollow {
		if err := h.tree.FillFromIndex(ctx); err != nil {
			notices = append(notices, fmt.Sprintf("not all files could be checked out: %v; `git restore .` in the session tries again", err))
		}
	}
	if !attached {
		notices = append(notices, removal.Head.Branch()+" has moved or is in use, so the worktree is detached at the commit that it had")
	}
	if h.record.ScriptRan || h.record.CommandRan {
		notices = append(notices, fmt.Sprintf("installs were not kept; `tyba-sidecar setup %s` runs setup again", h.record.Name))
	}
	return h.update(func(record *session.Record) {
		record.Phase, record.Removal = session.Ready, nil
		if record.ScriptRan || record.CommandRan {
			record.Setup = api.Setup{State: api.SetupNone}
			record.SetNotices(session.AboutSetup)
		}
		// Otherwise what setup made is still there for the next removal to tear down.
		if record.Teardown != nil && record.Teardown.State == api.SetupSucceeded {
			record.ScriptRan, record.CommandRan, record.Teardown = false, false, nil
		}
		record.SetNotices(session.AboutRemoval, notices...)
	})
}
