package core

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
)

// Choices lists what a form for a new session can offer.
func (r *Repo) Choices(ctx context.Context, _ api.InRepo) (api.Choices, error) {
	head, err := r.resolve(ctx, "")
	if err != nil {
		return api.Choices{}, err
	}
	taken, err := r.takenNames(ctx, true)
	if err != nil {
		return api.Choices{}, err
	}
	branches, err := r.repo.Git().Output(ctx, "for-each-ref", "--count=200", "--sort=-committerdate",
		"--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2)%(end)", "refs/heads", "refs/remotes")
	if err != nil {
		return api.Choices{}, err
	}
	catalog, err := r.catalog()
	if err != nil {
		return api.Choices{}, err
	}
	agents := catalog.Installed()
	if preferred, err := r.chooseAgent(r.checkoutRecord(ctx), api.Launch{}); err == nil {
		agents = slices.Insert(slices.DeleteFunc(agents, func(name string) bool { return name == preferred.Name }), 0, preferred.Name)
	}
	return api.Choices{
		Name: r.sessions.FreeName(session.Stem(""), taken), Head: cmp.Or(head.Branch(), "HEAD"), Branches: strings.Fields(branches), Agents: agents,
	}, nil
}
