package core

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/spare"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// A repository gets spares once a checkout is this large, or this slow.
const (
	manyFiles    = 1000
	slowCheckout = 2 * time.Second
)

// Create makes a session and starts its setup, for which it does not wait. If
// it fails, nothing is left behind.
func (r *Repo) Create(ctx context.Context, p api.CreateParams) (api.Session, error) {
	h, err := r.create(ctx, p)
	if err != nil {
		return api.Session{}, err
	}
	return present(h.record), nil
}

func (r *Repo) create(ctx context.Context, p api.CreateParams) (*handle, error) {
	r.recoverSteps(ctx)
	id := session.NewID()
	return r.firstStep(ctx, id, func(step *session.Step) (*handle, error) { return r.build(ctx, step, id, p) })
}

func (r *Repo) build(ctx context.Context, step *session.Step, id string, p api.CreateParams) (*handle, error) {
	from, err := r.originOf(ctx, id, p)
	if err != nil {
		return nil, err
	}
	config, _ := r.repoConfig(from.record)
	if config.Setup.Ahead && from.record.FromCheckout {
		var noting sync.WaitGroup
		noting.Go(func() { r.askedFor(from.record.Base) })
		defer noting.Wait()
	}
	if h := r.claimAhead(ctx, &from); h != nil {
		return h, nil
	}
	record := from.record
	if record.Name, err = r.sessions.ClaimName(id, from.stem, from.taken); err != nil {
		return nil, err
	}
	record.Branch = cmp.Or(record.Branch, branchPrefix+record.Name)
	h, err := r.register(record)
	if err != nil {
		return nil, err
	}
	plan, err := h.planSetup()
	if err == nil && len(plan.steps) > 0 {
		err = r.checkSandbox()
	}
	if err != nil {
		return nil, err
	}
	wantsSpares, err := h.checkOut(ctx, step)
	if err == nil {
		err = h.tree.Complete()
	}
	if err != nil {
		return nil, err
	}
	if err := h.startSetup(plan, func(record *session.Record) { record.Phase = session.Ready }); err != nil {
		return nil, err
	}
	if wantsSpares || config.Setup.Ahead {
		r.wantSpares()
		r.spawnChores()
	} else if r.choresOverdue() {
		r.spawnChores()
	}
	return h, nil
}

// register gives a record its path and its ports, and stores it.
func (r *Repo) register(record session.Record) (h *handle, err error) {
	repoName := session.Stem(filepath.Base(r.Path()))
	// With the id in it, no later session takes the path of one that may be restored.
	record.Path = r.data("worktrees", repoName+"-"+r.Key()[:8], cmp.Or(record.Name, repoName)+"-"+record.ID)
	if record.Port, err = r.ports().Lease(r.sessions.Folder(record.ID), 0); err != nil {
		return nil, err
	}
	if err := errors.Join(r.sessions.Create(record), store.MakeDir(string(r.sessions.Folder(record.ID)))); err != nil {
		return nil, err
	}
	return r.handle(record)
}

// checkOut makes the worktree, from a spare if there is one that suits. A
// spare is advanced with the user's filters, so never to a stranger's code.
func (h *handle) checkOut(ctx context.Context, step *session.Step) (wantsSpares bool, err error) {
	began, base := time.Now(), h.record.Base
	claimed := spare.Spare(filepath.Join(string(h.folder), "spare"))
	ready := make(chan bool, 1)
	go func() { ready <- !h.record.Untrusted && h.spareCount() > 0 && h.pool().Claim(ctx, claimed, base) }()
	err = h.tree.Register(ctx, step.Lock, base, h.record.OwnBranch)
	fromSpare := <-ready
	if err != nil {
		return false, err
	}
	if fromSpare {
		err = h.tree.Adopt(claimed.Tree(), claimed.Index())
	} else {
		err = worktree.Populate(ctx, h.tree.Filtered().Holding(step.Lock), base)
	}
	if err != nil && store.HasLessRoom(h.Data, 1<<20) {
		err = errors.Join(err, syscall.ENOSPC) // git says only that it cannot write
	}
	err = errors.Join(err, store.RemoveAll(string(claimed)), h.tree.LinkModules())
	return fromSpare || h.tree.FileCount() >= manyFiles || time.Since(began) > slowCheckout, err
}
