package core

import (
	"context"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/tty/terminal"
)

// Attach connects to the terminal of a session's agent.
func (r *Repo) Attach(_ context.Context, p api.SessionParams) (*terminal.Client, error) {
	h, err := r.find(p.Session)
	if err != nil {
		return nil, err
	}
	return h.dial()
}

func (h *handle) dial() (*terminal.Client, error) {
	name := h.record.Name
	gone := fault.New(fault.NotFound, "no agent is running in %q", name).
		WithHint("`tyba-sidecar resume %s` continues its last conversation", name)
	if !h.record.AgentActive() {
		return nil, gone
	} else if !hasTerminal(h.record.Agent.Kind) {
		return nil, fault.New(fault.Busy, "the agent in %q is headless, and has no terminal", name).
			WithHint("follow it with `tyba-sidecar logs %s --agent --follow`", name)
	}
	client, err := terminal.Dial(h.folder.Socket())
	if err != nil && !store.Held(h.folder.AgentLock()) {
		return nil, gone
	}
	return client, err
}
