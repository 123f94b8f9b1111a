package core

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/session"
	"tyba-sidecar/internal/core/spare"
	"tyba-sidecar/internal/core/store"
)

// fillAhead discards the stale ones, then sets up new ones until there are
// count. After a failure it tries again only when asked, or when an input changes.
func (r *Repo) fillAhead(ctx context.Context, count int, asked bool) (ready int, err error) {
	from, err := r.originOf(ctx, "", api.CreateParams{})
	if err != nil {
		return 0, err
	}
	inputs, inputsErr := r.aheadInputs(ctx, from.record)
	if inputs == nil {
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
			_, keep = h.suits(ctx, inputs, from.record.Base)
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
		from.record.AheadKey = inputs.Key
		if err := r.buildAhead(ctx, from.record); err != nil {
			return ready, errors.Join(err, store.WriteFile(failed, []byte(inputs.Key)))
		}
	}
	return ready, cmp.Or(inputsErr, err)
}

func (r *Repo) buildAhead(ctx context.Context, record session.Record) error {
	if err := cmp.Or(r.checkSandbox(), spare.HasRoom(r.Data)); err != nil {
		return err
	}
	record.ID, record.CreatedAt = session.NewID(), time.Now().UTC()
	step, err := r.sessions.Begin(record.ID)
	if err != nil {
		return err
	}
	h, err := r.startAhead(ctx, step, record)
	r.endStep(ctx, step, record.ID, err)
	if err != nil {
		return err
	}
	if err := store.Await(ctx, h.folder.SetupLock()); err != nil {
		return err
	}
	if _, err := h.current(); err != nil || h.record.Phase != session.Ahead {
		return err
	}
	if result := h.record.Setup; result.State != api.SetupSucceeded {
		return errors.Join(fault.New(fault.Failed, "%s: %s", setupShortfall(h.record.Setup.State), result.Tail), h.discardAhead(ctx))
	}
	return nil
}

func (r *Repo) startAhead(ctx context.Context, step *session.Step, record session.Record) (*handle, error) {
	h, err := r.register(record)
	if err != nil {
		return nil, err
	}
	if _, err := h.checkOut(ctx, step); err != nil {
		return nil, err
	}
	if err := h.tree.Hide(); err != nil {
		return nil, err
	}
	time.Sleep(store.ClockTick) // so that the checkout's files are older than the listing
	if err := store.WriteFile(r.file("ahead", record.ID), nil); err != nil {
		return nil, err
	}
	if h.tree.FileCount() >= manyFiles {
		time.Sleep(choresDelay)
		_ = h.tree.Settle(ctx) // it only saves time later
	}
	plan, err := h.planSetup()
	if err != nil {
		return nil, err
	}
	return h, h.startSetup(plan, func(record *session.Record) { record.Phase = session.Ahead })
}

// discardAhead tears down and deletes a spare, unless it has just been claimed.
func (h *handle) discardAhead(ctx context.Context) error {
	step, err := h.sessions.Begin(h.record.ID)
	if err != nil {
		return err
	}
	defer step.End(true)
	if _, err := h.current(); err != nil || h.record.Phase != session.Ahead {
		return store.IgnoreMissing(err)
	}
	if err := h.update(func(record *session.Record) { record.AheadKey = "" }); err != nil {
		return err
	}
	h.stopAll()
	if steps, _, _, _ := h.teardownSteps(); len(steps) > 0 && h.tree.Intact("") == nil {
		_ = h.tearDown(ctx) // nobody could act on a failure, and keeping the spare would only repeat it
	}
	return h.discard(ctx)
}
