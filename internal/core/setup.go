package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/host"
	"tyba-sidecar/internal/core/input/setup"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// setupPlan is what setup would do now.
type setupPlan struct {
	include bool
	steps   []setup.Step
	skipped error // why the repository's script is not among the steps
	notices []string
}

func (h *handle) planSetup() (plan setupPlan, err error) {
	own, err := h.own()
	if err != nil {
		return plan, err
	}
	script, exists, skipped := h.approved(h.record, api.SetupPath)
	include := !h.record.Included && worktree.HasIncludes(h.repo)
	if h.record.Untrusted {
		if exists || include || own.SetupScript != "" {
			plan.skipped = h.untrusted()
		}
		plan.notices = []string{fault.Sentence(h.untrusted())}
		return plan, nil
	}
	plan.include, plan.skipped = include, skipped
	_, plan.notices = h.repoConfig(h.record)
	if skipped != nil {
		plan.notices = append(plan.notices,
			fmt.Sprintf("the setup script did not run: %s, then run `tyba-sidecar setup %s`", fault.Sentence(skipped), h.record.Name))
	} else if exists {
		plan.steps = append(plan.steps, setup.Script(script))
	}
	if own.SetupScript != "" {
		plan.steps = append(plan.steps, setup.Own("your setup command", own.SetupScript, own.FullAccess))
	}
	return plan, nil
}

// startSetup hands a plan to a host, and makes a change of the caller's in the
// same write, so that nobody sees the one without the other.
func (h *handle) startSetup(plan setupPlan, change func(*session.Record)) error {
	var lock *os.File
	err := h.updateIf(func(record *session.Record) (err error) {
		if store.Held(h.folder.SetupLock()) {
			return h.setupBusy()
		}
		change(record)
		record.SetNotices(session.AboutSetup, plan.notices...)
		record.Setup, record.SetupLast = api.Setup{State: api.SetupNone}, true
		if plan.skipped != nil {
			record.Setup.State = api.SetupNeedsApproval
		}
		if !plan.include && len(plan.steps) == 0 {
			return nil
		}
		record.Setup.State = api.SetupRunning
		record.SetupRuns++
		lock, err = store.Lock(context.Background(), h.folder.SetupLock())
		return errors.Join(err, h.log(false).Reset())
	})
	if lock == nil || err != nil {
		lock.Close()
		return err
	}
	_, err = h.spawn(job{Role: roleSetup}, lock)
	return err
}

func (h *handle) setupBusy() error {
	return fault.New(fault.Busy, "setup is already running in %q", h.record.Name).
		WithHint("watch it with `tyba-sidecar logs %s --follow`, or end it with `tyba-sidecar setup %[1]s --cancel`", h.record.Name)
}

// RunSetup starts setup again, with the newest versions of the .tyba/ files.
func (r *Repo) RunSetup(ctx context.Context, p api.SetupParams) (api.Session, error) {
	h, err := r.findIntact(p.Session)
	if err != nil {
		return api.Session{}, err
	} else if h.record.Untrusted {
		return api.Session{}, h.untrusted()
	}
	servers := h.runs().Live(roleSetup) // listed first, so that no setup which starts meanwhile is among them
	if store.Held(h.folder.SetupLock()) {
		return api.Session{}, h.setupBusy()
	}
	versions, passedOver, err := h.newestVersions(ctx)
	if err != nil {
		return api.Session{}, err
	}
	h.record.Versions = versions
	plan, err := h.planSetup()
	if err = cmp.Or(err, plan.skipped); err != nil {
		return api.Session{}, err
	}
	confirmed, err := h.confirm(plan.steps, p.ConfirmFullAccess)
	if err != nil {
		return api.Session{}, err
	}
	host.Stop(servers) // they hold the ports
	err = h.startSetup(plan, func(record *session.Record) {
		record.Versions, record.Confirmed = versions, confirmed
		record.SetNotices(session.AboutRemoval)
	})
	s := present(h.record)
	s.Notices = append(s.Notices, passedOver...)
	return s, err
}

// CancelSetup ends a running setup, and all that it started.
func (r *Repo) CancelSetup(_ context.Context, p api.SessionParams) (api.Session, error) {
	h, err := r.find(p.Session)
	if err != nil {
		return api.Session{}, err
	}
	if h.record.Setup.State == api.SetupRunning {
		h.runs().Stop(roleSetup)
	}
	return h.current()
}
