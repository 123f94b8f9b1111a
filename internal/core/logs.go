package core

import (
	"context"
	"io"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/redact"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
)

// Log returns a whole log, also that of a removed session.
func (r *Repo) Log(_ context.Context, p api.LogParams) (api.Log, error) {
	h, err := r.findOrRemoved(p.Session)
	if err != nil {
		return api.Log{}, err
	}
	all, err := h.log(p.Agent).Text()
	return api.Log{Text: string(h.masks().Mask([]byte(all)))}, err
}

// FollowLog copies a log to out until its run has ended.
func (r *Repo) FollowLog(ctx context.Context, p api.LogParams, out io.Writer) error {
	h, err := r.findOrRemoved(p.Session)
	if err != nil {
		return err
	}
	masked := redact.NewWriter(out, h.masks())
	defer masked.Close()
	return h.log(p.Agent).Follow(ctx, store.Released(runLock(h.folder, p.Agent)), masked)
}

func runLock(folder session.Folder, agent bool) string {
	if agent {
		return folder.AgentLock()
	}
	return folder.SetupLock()
}

// findOrRemoved falls back on the session of that name that was removed last.
func (r *Repo) findOrRemoved(name string) (*handle, error) {
	h, err := r.find(name)
	if fault.Is(err, fault.NotFound) {
		if record, ok := r.lastRemoved(name); ok {
			return r.handle(record)
		}
	}
	return h, err
}
