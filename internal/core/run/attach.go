package run

import (
	"context"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/tty/terminal"
	"tyba-sidecar/internal/core/workspace"
)

// Attach connects to the terminal of a session's agent.
func Attach(_ context.Context, r *workspace.Repo, p api.SessionParams) (*terminal.Client, error) {
	s, err := r.Find(p.Session)
	if err != nil {
		return nil, err
	}
	return dial(s)
}

func dial(s *workspace.Session) (*terminal.Client, error) {
	record := s.Record
	gone := fault.New(fault.NotFound, "no agent is running in %q", record.Name).Offering(api.ActionResume.On(record.Ref()))
	if !record.AgentActive() {
		return nil, gone
	} else if !record.Agent.Kind.HasTerminal() {
		return nil, fault.New(fault.Busy, "the agent in %q is headless, and has no terminal", record.Name).
			Offering(api.ActionAgentLog.On(record.Ref()))
	}
	client, err := terminal.Dial(s.Folder.Socket())
	if err != nil && !store.Held(s.Folder.AgentLock()) {
		return nil, gone
	}
	return client, err
}
