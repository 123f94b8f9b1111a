package lifecycle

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
	"tyba-sidecar/internal/core/run"
	"tyba-sidecar/internal/core/summary"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/spare"
	"tyba-sidecar/internal/core/workspace"
)

// askedFor notes the commit at which setup may run ahead. It is one that the user
// has asked to have set up, and never just what the checkout holds by now, which
// may be a stranger's branch or an agent's work.
func askedFor(r *workspace.Repo, commit string) {
	_ = store.WriteFile(r.File("ahead-base"), []byte(commit)) // without it, none runs ahead
}

// fillAhead discards the stale ones, then sets up new ones until there are
// count. After a failure it tries again only when asked, or when an input changes.
func fillAhead(ctx context.Context, r *workspace.Repo, count int, asked bool) (ready int, err error) {
	from, err := originOf(ctx, r, "", api.CreateParams{})
	if err != nil {
		return 0, err
	}
	if asked {
		askedFor(r, from.record.Base)
	}
	base, _ := os.ReadFile(r.File("ahead-base"))
	from.record.Base = string(base)
	inputs, inputsErr := aheadInputs(ctx, r, from.record)
	if inputs == nil || !git.IsID(from.record.Base) {
		count = 0
	}
	records, _, err := r.Sessions.All()
	for _, record := range records {
		if record.Phase != session.Ahead {
			continue
		}
		s, openErr := r.Session(record)
		keep := false
		if openErr == nil && ready < count {
			_, keep = suits(ctx, s, func() *spare.Inputs { return inputs }, from.record.Base)
		}
		if keep {
			ready++
		} else if openErr == nil {
			err = errors.Join(err, discardAhead(ctx, s))
		}
	}
	failed := r.File("ahead-failed")
	if key, _ := os.ReadFile(failed); count > 0 && !asked && string(key) == inputs.Key {
		count = 0
	}
	for ; ready < count && err == nil; ready++ {
		if err := buildAhead(ctx, r, from.record, inputs.Key); err != nil {
			return ready, errors.Join(err, store.WriteFile(failed, []byte(inputs.Key)))
		}
	}
	return ready, cmp.Or(inputsErr, err)
}

func buildAhead(ctx context.Context, r *workspace.Repo, record session.Record, key string) error {
	if err := cmp.Or(r.Machine.CheckSandbox(), spare.HasRoom(r.Machine.Data)); err != nil {
		return err
	}
	record.ID, record.CreatedAt = session.NewID(), time.Now().UTC()
	s, err := firstTransition(ctx, r, record.ID, func(transition *session.Transition) (*workspace.Session, error) {
		return startAhead(ctx, r, transition, record)
	})
	if err != nil {
		return err
	}
	if err := store.Await(ctx, s.Folder.SetupLock()); err != nil {
		return err
	}
	if err := s.Reload(); err != nil || s.Record.Phase != session.Ahead {
		return err
	}
	if err := offerAhead(ctx, s, key); err != nil {
		return errors.Join(err, discardAhead(ctx, s))
	}
	return nil
}

// offerAhead lets a spare be claimed, if its setup has left it fit for that.
func offerAhead(ctx context.Context, s *workspace.Session, key string) error {
	if result := s.Record.Setup; result.State != api.SetupSucceeded {
		return fault.New(fault.Failed, "%s: %s", summary.Shortfall(result.State), strings.Join(strings.Fields(result.Tail), " "))
	}
	if committed, err := s.Private().HasCommitted(ctx); err != nil || committed {
		return cmp.Or[error](err, fault.New(fault.Failed, "it makes a commit, and there is no branch for that yet"))
	}
	copies, err := s.Tree.Copies(ctx)
	if err != nil {
		return err
	}
	return s.Update(func(record *session.Record) { record.AheadKey, record.AheadCopies = key, copies })
}

func startAhead(ctx context.Context, r *workspace.Repo, transition *session.Transition, record session.Record) (*workspace.Session, error) {
	s, err := register(r, record)
	if err != nil {
		return nil, err
	}
	if _, err := checkOut(ctx, s, transition); err != nil {
		return nil, err
	}
	time.Sleep(store.ClockTick) // so that the checkout's files are older than the listing
	if err := store.WriteFile(r.File("ahead", record.ID), nil); err != nil {
		return nil, err
	}
	if s.Tree.FileCount() >= manyFiles {
		time.Sleep(choresDelay)
		_ = s.Tree.RefreshIndex(ctx) // it only saves time later
	}
	plan, err := run.PlanSetup(s)
	if err != nil {
		return nil, err
	}
	return s, run.StartSetup(ctx, s, plan, moveTo(session.Ahead))
}

// discardAhead tears down and deletes a spare, unless it has just been claimed.
func discardAhead(ctx context.Context, s *workspace.Session) error {
	return store.IgnoreMissing(transit(ctx, s, func(*session.Transition) error {
		if s.Record.Phase != session.Ahead {
			return nil
		}
		if err := s.Update(func(record *session.Record) { record.AheadKey = "" }); err != nil {
			return err
		}
		run.StopAll(s)
		if run.TeardownDue(s) && s.Intact() == nil {
			// Keeping the spare after a failure would only repeat it.
			s.Report("tearing it down", run.TearDown(ctx, s))
		}
		return discard(ctx, s)
	}))
}
