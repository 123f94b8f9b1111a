package core

import (
	"context"
	"errors"
	"fmt"

	"tyba-sidecar/internal/core/agent"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
)

// prepareAgent prepares an agent or an exec, as things stand after any wait for
// setup, and records that the worktree's content is no longer only the user's.
func (h *handle) prepareAgent(ctx context.Context, request api.Launch, isAgent bool) (*launch, error) {
	if _, err := h.current(); err != nil {
		return nil, err
	}
	profile, err := h.chooseAgent(h.record, request)
	if err != nil {
		return nil, err
	}
	l, err := h.prepare(ctx, purpose{agent: &profile, request: request})
	if err != nil {
		return nil, err
	}
	if isAgent || !h.record.Touched || len(h.record.Confirmed) > 0 {
		err = h.update(func(record *session.Record) {
			record.Touched, record.Confirmed = true, nil
			if isAgent {
				noteLaunch(record, profile, request, l)
			}
		})
	}
	if !isAgent && setupFellShort(h.record.Setup.State) {
		l.notices = append(l.notices, incomplete(h.record))
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func noteLaunch(record *session.Record, profile agent.Profile, request api.Launch, l *launch) {
	record.Agent.State, record.Agent.Activity = api.AgentRunning, api.Working
	record.SetNotices(session.AboutLaunch, l.notices...)
	if setupFellShort(record.Setup.State) {
		record.AddNotice(session.AboutSetup, incomplete(*record)) // the next setup takes it away
	}
	if len(request.Command) == 0 {
		if record.Conversations == nil {
			record.Conversations = map[string]string{}
		}
		record.Conversations[profile.Name], record.LastAgent = l.plan.Conversation, profile.Name
	}
}

func incomplete(record session.Record) string {
	return fmt.Sprintf("%s, so the worktree may be incomplete; `tyba-sidecar setup %s` runs it", setupShortfall(record.Setup.State), record.Name)
}
