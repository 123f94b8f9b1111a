package core

import (
	"context"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
)

// Trust confirms that a pull request's code may be set up, and starts that.
func (r *Repo) Trust(_ context.Context, p api.SessionParams) (api.Session, error) {
	h, err := r.findIntact(p.Session)
	if err != nil {
		return api.Session{}, err
	} else if !h.record.Untrusted {
		return present(h.record), nil
	}
	h.record.Untrusted = false
	plan, err := h.planSetup()
	if err == nil {
		err = h.startSetup(plan, func(record *session.Record) { record.Untrusted = false })
	}
	return present(h.record), err
}

func (h *handle) untrusted() error {
	view := " and no view of your checkout"
	if !h.sandboxed() {
		view = ", but with the sandbox off, whatever you start there sees all that you can"
	}
	return fault.New(fault.NeedsTrust, "pull request %d is a stranger's code, so it gets no setup, no copied files%s", h.record.PR, view).
		WithHint("read it with `tyba-sidecar diff %s`, then confirm with `tyba-sidecar trust %[1]s`", h.record.Name)
}
