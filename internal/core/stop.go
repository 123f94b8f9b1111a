package core

import (
	"context"

	"tyba-sidecar/internal/core/api"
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

// stopAll reports whether anything ran. An agent that waits goes first, or it
// would start when setup ends.
func (h *handle) stopAll() bool {
	waited := h.record.Agent.State == api.AgentWaiting && h.runs().Stop(roleAgent)
	return h.runs().Stop("") || waited
}
