package core

import (
	"context"
	"errors"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
)

// Wait returns once neither setup nor an agent runs, and a scheduled run has its result.
func (r *Repo) Wait(ctx context.Context, p api.SessionParams) (api.Session, error) {
	h, err := r.findOrRemoved(p.Session)
	if err != nil {
		return api.Session{}, err
	}
	for store.Held(h.folder.SetupLock()) || store.Held(h.folder.AgentLock()) {
		if err := errors.Join(store.Await(ctx, h.folder.SetupLock()), store.Await(ctx, h.folder.AgentLock())); err != nil {
			return api.Session{}, ctx.Err()
		}
	}
	if err := store.Await(ctx, h.conclusionLock()); err != nil {
		return api.Session{}, err
	}
	if s, err := h.current(); err == nil && !s.Removed {
		_, _ = h.publish(ctx) // the session's notices say if this fails
	}
	return h.current()
}
