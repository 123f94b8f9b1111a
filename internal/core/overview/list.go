// Package overview lists sessions, with how their work stands. It changes none of them.
package overview

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/lifecycle"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/workspace"
)

// Get returns one session.
func Get(_ context.Context, r *workspace.Repo, p api.SessionParams) (api.Session, error) {
	s, err := r.Find(p.Session)
	if err != nil {
		return api.Session{}, err
	}
	return s.Present(), nil
}

// List returns sessions, oldest first.
func List(ctx context.Context, r *workspace.Repo, p api.ListParams) ([]api.Session, error) {
	if p.All {
		return list(ctx, r.Machine, p, r.Machine.Stores(), nil)
	}
	return list(ctx, r.Machine, p, []session.Store{r.Sessions}, lifecycle.Strays(r))
}

// ListAll is List over every repository.
func ListAll(ctx context.Context, p api.ListParams) ([]api.Session, error) {
	m, err := workspace.Locate(ctx)
	if err != nil {
		return nil, err
	}
	return list(ctx, m, p, m.Stores(), nil)
}

func list(ctx context.Context, m *workspace.Machine, p api.ListParams, stores []session.Store, records []session.Record) ([]api.Session, error) {
	var broken []api.Session
	for _, sessions := range stores {
		read, unreadable, err := sessions.All()
		if err != nil {
			return nil, err
		}
		records = append(records, read...)
		for _, name := range slices.Sorted(maps.Keys(unreadable)) {
			broken = append(broken, workspace.PresentUnreadable(name, unreadable[name]))
		}
	}
	hidden := func(record session.Record) bool { return !record.Phase.Live() }
	if p.Removed {
		hidden, broken = func(record session.Record) bool { return !record.SetAside() }, nil
	}
	records = slices.DeleteFunc(records, hidden)
	slices.SortFunc(records, func(a, b session.Record) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Name, b.Name))
	})
	listed := make([]api.Session, len(records))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	repos := map[git.Repository]*workspace.Repo{}
	for i, record := range records {
		listed[i] = m.Present(record)
		if !p.Status || !slices.Contains(listed[i].Actions, api.ActionDiff) {
			continue
		}
		if repos[record.Repo] == nil {
			repos[record.Repo] = m.Repo(record.Repo)
		}
		r := repos[record.Repo]
		group.Go(func() error {
			listed[i] = withStatus(ctx, r, record)
			return ctx.Err()
		})
	}
	err := group.Wait()
	return append(listed, broken...), err
}

// withStatus reads the record again, since publishing changes its notices.
func withStatus(ctx context.Context, r *workspace.Repo, record session.Record) api.Session {
	var found *api.Status
	s, err := r.Session(record)
	if err == nil {
		_, _ = s.Publish(ctx) // a failure becomes a notice
		_ = s.Reload()        // it may have been removed meanwhile
		record = s.Record
		found, err = statusOf(ctx, s)
	}
	shown := r.Machine.Present(record)
	shown.Status = found
	if err != nil {
		shown.Notices = append(shown.Notices, fault.Sentence(err))
	}
	return shown
}

func statusOf(ctx context.Context, s *workspace.Session) (*api.Status, error) {
	changed, err := s.Tree.Uncommitted(ctx)
	if err != nil {
		return nil, err
	}
	status := api.Status{Changed: len(changed)}
	if status.Ahead, status.Behind, err = s.Tree.Distance(ctx, git.Heads+s.Record.Into); err != nil {
		status.Ahead, status.Behind, err = s.Tree.Distance(ctx, s.Record.Base) // it came from no branch, or that is gone
	}
	return &status, err
}
