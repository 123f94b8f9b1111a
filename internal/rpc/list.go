package rpc

import (
	"context"
	"maps"
	"slices"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/overview"
)

// listSessions needs no repository when it is asked for all of them. It takes the
// status from the watcher, so that the editor's later notifications carry it too.
func (s *server) listSessions(ctx context.Context, p api.ListParams) ([]api.Session, error) {
	withStatus := p.Status && !p.Removed
	p.Status = false
	sessions, err := inRepo(overview.List)(s, ctx, p)
	if p.All && fault.Is(err, fault.NotRepository) {
		sessions, err = overview.ListAll(ctx, p)
	}
	if err != nil || !withStatus {
		return sessions, err
	}
	// The repository that was named is surveyed even while it has no session.
	checkouts := []string{p.Repo}
	for _, session := range sessions {
		checkouts = append(checkouts, session.Repo)
	}
	statuses, surveyed := map[string]*api.Status{}, map[string]bool{}
	for _, checkout := range slices.Compact(checkouts) {
		repo, err := s.watch(ctx, api.ReviewParams{InRepo: api.InRepo{Repo: checkout}})
		if err != nil || surveyed[repo.Git.Key()] {
			continue // A session whose repository has gone says so itself.
		}
		surveyed[repo.Git.Key()] = true
		maps.Copy(statuses, s.workspace.watcher().Survey(ctx, repo))
	}
	for i, session := range sessions {
		sessions[i] = overview.WithStatus(session, statuses[session.ID])
	}
	return sessions, ctx.Err()
}
