package overview

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"tyba-sidecar/internal/core/workspace"
)

const (
	// recentlyAsked is how long an answer of a forge is good for an editor, of which several may be open.
	recentlyAsked = 50 * time.Second
	// patience is how long a list waits for a forge, before it shows what was last seen.
	patience = 15 * time.Second
)

// RefreshPullRequests asks the forge about each open pull request that nobody has asked about lately.
func RefreshPullRequests(ctx context.Context, r *workspace.Repo) error {
	return errors.Join(slices.Collect(maps.Values(refreshPullRequests(ctx, r, recentlyAsked)))...)
}

// refreshPullRequests returns the failures, by session id.
func refreshPullRequests(ctx context.Context, r *workspace.Repo, goodFor time.Duration) map[string]error {
	sessions, err := intactSessions(r)
	if err != nil {
		return map[string]error{"": err}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the forge did not answer in time"))
	defer cancel()
	// A forge limits how many requests come at once.
	var group errgroup.Group
	group.SetLimit(8)
	outcomes := make([]error, len(sessions))
	for i, s := range sessions {
		if time.Since(s.Landing().Read().AskedAt) >= goodFor {
			group.Go(func() error { outcomes[i] = s.RefreshPullRequest(ctx); return nil })
		}
	}
	_ = group.Wait() // None returns an error.
	failures := map[string]error{}
	for i, err := range outcomes {
		if errors.Is(err, context.DeadlineExceeded) {
			err = context.Cause(ctx)
		}
		if err != nil {
			failures[sessions[i].Record.ID] = err
		}
	}
	return failures
}
