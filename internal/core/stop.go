package core

import (
	"context"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/host"
)

// Stop ends all that a session runs: SIGTERM first, and SIGKILL after a grace period.
func (r *Repo) Stop(ctx context.Context, p api.SessionParams) (api.Session, error) {
	h, err := r.find(p.Session)
	if err != nil {
		return api.Session{}, err
	}
	h.stopAll()
	_, _ = h.publish(ctx) // the session's notices say if this fails
	return h.current()
}

// StopAgent ends the agent alone. Setup and its servers go on.
func (r *Repo) StopAgent(_ context.Context, p api.SessionParams) error {
	h, err := r.find(p.Session)
	if err == nil {
		h.runs().Stop(roleAgent)
	}
	return err
}

// stopAll reports whether anything ran. Setup goes last, or whatever waits for
// it would start.
func (h *handle) stopAll() bool {
	var waiting []string
	if store.Held(h.folder.SetupLock()) {
		waiting = append(h.runs().Live(roleAgent), h.runs().Live(roleExec)...)
		host.Stop(waiting)
	}
	return h.runs().Stop("") || len(waiting) > 0
}
