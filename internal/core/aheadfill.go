package core

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/spare"
)

// askedFor notes the commit at which setup may run ahead. It is one that the user
// has asked to have set up, and never just what the checkout holds by now, which
// may be a stranger's branch or an agent's work.
func (r *Repo) askedFor(commit string) {
	_ = store.WriteFile(r.file("ahead-base"), []byte(commit)) // without it, none runs ahead
}

// fillAhead discards the stale ones, then sets up new ones until there are
// count. After a failure it tries again only when asked, or when an input changes.
func (r *Repo) fillAhead(ctx context.Context, count int, asked bool) (ready int, err error) {
	from, err := r.originOf(ctx, "", api.CreateParams{})
	if err != nil {
		return 0, err
	}
	if asked {
		r.askedFor(from.record.Base)
	}
	base, _ := os.ReadFile(r.file("ahead-base"))
	from.record.Base = string(base)
	inputs, inputsErr := r.aheadInputs(ctx, from.record)
	if inputs == nil || !git.IsID(from.record.Base) {
		count = 0
	}
	records, _, err := r.sessions.All()
	for _, record := range records {
		if record.Phase != session.Ahead {
			continue
		}
		h, openErr := r.handle(record)
		keep := false
		if openErr == nil && ready < count {
			_, keep = h.suits(ctx, func() *spare.Inputs { return inputs }, from.record.Base)
		}
		if keep {
			ready++
		} else if openErr == nil {
			err = errors.Join(err, h.discardAhead(ctx))
		}
	}
	failed := r.file("ahead-failed")
	if key, _ := os.ReadFile(failed); count > 0 && !asked && string(key) == inputs.Key {
		count = 0
	}
	for ; ready < count && err == nil; ready++ {
		if err := r.buildAhead(ctx, from.record, inputs.Key); err != nil {
			return ready, errors.Join(err, store.WriteFile(failed, []byte(inputs.Key)))
		}
	}
	return ready, cmp.Or(inputsErr, err)
}

func (r *Repo) buildAhead(ctx context.Context, record session.Record, key string) error {
	if err := cmp.Or(r.checkSandbox(), spare.HasRoom(r.Data)); err != nil {
		return err
	}
	record.ID, record.CreatedAt = session.NewID(), time.Now().UTC()
	h, err := r.firstStep(ctx, record.ID, func(step *session.Step) (*handle, error) { return r.startAhead(ctx, step, record) })
	if err != nil {
		return err
	}
	if err := store.Await(ctx, h.folder.SetupLock()); err != nil {
		return err
	}
	if _, err := h.current(); err != nil || h.record.Phase != session.Ahead {
		return err
	}
	if err := h.offerAhead(ctx, key); err != nil {
		return errors.Join(err, h.discardAhead(ctx))
	}
	return nil
}

// offerAhead lets a spare be claimed, if its setup has left it fit for that.
func (h *handle) offerAhead(ctx context.Context, key string) error {
	if result := h.record.Setup; result.State != api.SetupSucceeded {
		return fault.New(fault.Failed, "%s: %s", setupShortfall(result.State), strings.Join(strings.Fields(result.Tail), " "))
	}
	if committed, err := h.private().HasCommitted(ctx); err != nil || committed {
		return cmp.Or[error](err, fault.New(fault.Failed, "it makes a commit, and there is no branch for that yet"))
	}
	copies, err := h.tree.Copies(ctx)
	if err != nil {
		return err
	}
	return h.update(func(record *session.Record) { record.AheadKey, record.AheadCopies = key, copies })
}

func (r *Repo) startAhead(ctx context.Context, step *session.Step, record session.Record) (*handle, error) {
	h, err := r.register(record)
	if err != nil {
		return nil, err
	}
	if _, err := h.checkOut(ctx, step); err != nil {
		return nil, err
	}
	time.Sleep(store.ClockTick) // so that the checkout's files are older than the listing
	if err := store.WriteFile(r.file("ahead", record.ID), nil); err != nil {
		return nil, err
	}
	if h.tree.FileCount() >= manyFiles {
		time.Sleep(choresDelay)
		_ = h.tree.RefreshIndex(ctx) // it only saves time later
	}
	plan, err := h.planSetup()
	if err != nil {
		return nil, err
	}
	return h, h.startSetup(plan, func(record *session.Record) { record.Phase = session.Ahead })
}

// discardAhead tears down and deletes a spare, unless it has just been claimed.
func (h *handle) discardAhead(ctx context.Context) error {
	return store.IgnoreMissing(h.nextStep(ctx, h.sessions.Begin, func(*session.Step) error {
		if h.record.Phase != session.Ahead {
			return nil
		}
		if err := h.update(func(record *session.Record) { record.AheadKey = "" }); err != nil {
			return err
		}
		h.stopAll()
		if steps, _, _, _ := h.teardownSteps(); len(steps) > 0 && h.tree.Intact("") == nil {
			_ = h.tearDown(ctx) // nobody could act on a failure, and keeping the spare would only repeat it
		}
		return h.discard(ctx)
	}))
}
