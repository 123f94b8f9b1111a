package launch

import (
	"context"
	"slices"

	"tyba-sidecar/internal/core/agent"
	"tyba-sidecar/internal/core/input/env"
	"tyba-sidecar/internal/core/review"
)

// fromAgent gives an agent its command line, its login and its folder.
func (l *Launch) fromAgent(ctx context.Context) (c Contribution, err error) {
	s, profile := l.Session, l.purpose.Agent
	if profile == nil {
		return c, nil
	}
	config, notices := review.Config(s.Repo, s.Record)
	login := s.Machine.User().Pick(ctx, profile.Login...)
	allowed := s.Machine.User().Pick(ctx, config.Agent.Env.Allow...)
	if !l.purpose.Explain {
		request := l.agentRequest(login)
		if l.Plan, err = profile.Plan(request); err != nil {
			return c, err
		}
		c.Release = []func(){profile.KeepLogin(request)}
	}
	c.Overrides = []env.Layer{{Origin: "login", Vars: l.Plan.Env}}
	c.Layers = []env.Layer{{Origin: "login", Vars: login}, {Origin: "allow", Vars: allowed}}
	c.Grant = l.Plan.Grant
	c.Secrets = slices.Concat(env.Credentials(login), env.Credentials(allowed))
	c.Notices = slices.Concat(notices, l.Plan.Notices)
	return c, nil
}

func (l *Launch) agentRequest(login map[string]string) agent.Request {
	s, name, request := l.Session, l.purpose.Agent.Name, l.purpose.Request
	conversation, launched := s.Record.Conversations[name]
	return agent.Request{
		Headless:     request.Headless,
		Resume:       request.Resume,
		Prompt:       request.Prompt,
		Conversation: conversation,
		Launched:     launched,
		Home:         s.Machine.Home,
		Worktree:     s.Record.Path,
		Checkout:     s.VisibleCheckout(),
		StateDir:     s.Folder.AgentState(name),
		Sandboxed:    l.confined,
		Login:        login,
	}
}
