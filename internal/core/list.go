package core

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
	"tyba-sidecar/internal/core/vcs/git"
)

// Get returns one session.
func (r *Repo) Get(_ context.Context, p api.SessionParams) (api.Session, error) {
	h, err := r.find(p.Session)
	if err != nil {
		return api.Session{}, err
	}
	return present(h.record), nil
}

// Names lists the names of the sessions, for completion.
func (r *Repo) Names() []string { return r.sessions.Names() }

// List returns sessions, oldest first.
func (r *Repo) List(ctx context.Context, p api.ListParams) ([]api.Session, error) {
	r.recoverSteps(ctx)
	if p.All {
		return r.list(ctx, p, r.stores(), nil)
	}
	return r.list(ctx, p, []session.Store{r.sessions}, r.strays())
}

// ListAll is List over every repository.
func ListAll(ctx context.Context, p api.ListParams) ([]api.Session, error) {
	m, err := locate()
	if err != nil {
		return nil, err
	}
	return m.list(ctx, p, m.stores(), nil)
}

func (m *machine) list(ctx context.Context, p api.ListParams, stores []session.Store, records []session.Record) ([]api.Session, error) {
	var broken []api.Session
	for _, sessions := range stores {
		read, unreadable, err := sessions.All()
		if err != nil {
			return nil, err
		}
		records = append(records, read...)
		for _, name := range slices.Sorted(maps.Keys(unreadable)) {
			broken = append(broken, api.Session{
				Name: name, Setup: api.Setup{State: api.SetupNone}, Agent: api.Agent{State: api.AgentNone},
				Notices: []string{fault.Sentence(unreadable[name])}, Actions: []api.Action{},
			})
		}
	}
	hidden := func(record session.Record) bool { return record.Phase != session.Ready }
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
	repos := map[git.Repository]*Repo{}
	for i, record := range records {
		listed[i] = present(record)
		if !p.Status || !slices.Contains(listed[i].Actions, api.ActionDiff) {
			continue
		}
		if repos[record.Repo] == nil {
			repos[record.Repo] = m.open(record.Repo)
		}
		r := repos[record.Repo]
		group.Go(func() error {
			listed[i] = r.withStatus(ctx, record)
			return ctx.Err()
		})
	}
	err := group.Wait()
	return append(listed, broken...), err
}

// withStatus reads the record again, since publishing changes its notices.
func (r *Repo) withStatus(ctx context.Context, record session.Record) api.Session {
	var status *api.Status
	h, err := r.handle(record)
	if err == nil {
		_, _ = h.publish(ctx) // a failure becomes a notice
		_, _ = h.current()    // it may have been removed meanwhile
		record = h.record
		status, err = h.status(ctx)
	}
	s := present(record)
	s.Status = status
	if err != nil {
		s.Notices = append(s.Notices, fault.Sentence(err))
	}
	return s
}

func (h *handle) status(ctx context.Context) (*api.Status, error) {
	changed, err := h.tree.Uncommitted(ctx)
	if err != nil {
		return nil, err
	}
	status := api.Status{Changed: len(changed)}
	if status.Ahead, status.Behind, err = h.tree.Distance(ctx, git.Heads+h.record.Into); err != nil {
		status.Ahead, status.Behind, err = h.tree.Distance(ctx, h.record.Base) // it came from no branch, or that is gone
	}
	return &status, err
}
