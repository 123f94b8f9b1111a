package core

import (
	"context"

	"tyba-sidecar/internal/core/api"
)

// Env explains the variables that an agent would get, without their values.
func (r *Repo) Env(ctx context.Context, p api.EnvParams) (api.Environment, error) {
	h, err := r.findIntact(p.Session)
	if err != nil {
		return api.Environment{}, err
	}
	profile, err := r.chooseAgent(h.record, api.Launch{Agent: p.Agent, Resume: true})
	if err != nil {
		return api.Environment{}, err
	}
	l, err := h.prepare(ctx, purpose{agent: &profile, explain: true})
	if err != nil {
		return api.Environment{}, err
	}
	l.close()
	return api.Environment{Agent: profile.Name, Variables: l.built.Variables, Notices: l.notices}, nil
}
