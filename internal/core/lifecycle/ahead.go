package lifecycle

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/review"
	"tyba-sidecar/internal/core/vcs/spare"
	"tyba-sidecar/internal/core/vcs/worktree"
	"tyba-sidecar/internal/core/workspace"
)

// A spare that is set up ahead is a session with no name and no branch yet.

// aheadIDs lists them, so that a claim need not read every record.
func aheadIDs(r *workspace.Repo) []string {
	ids, _ := store.Names(r.File("ahead"))
	return ids
}

func unlistAhead(r *workspace.Repo, id string) error {
	return store.IgnoreMissing(os.Remove(r.File("ahead", id)))
}

// RecheckSpares has those discarded that may no longer be used, as after an approval was revoked.
func RecheckSpares(r *workspace.Repo) {
	if len(aheadIDs(r)) > 0 {
		spawnChores(r)
	}
}

// claimAhead turns one that suits into the new session, or returns nil.
func claimAhead(ctx context.Context, r *workspace.Repo, from *origin) *workspace.Session {
	ids := aheadIDs(r)
	if len(ids) == 0 || !from.record.Rights().Setup || from.record.Branch != "" || spareCount(r.Machine) == 0 {
		return nil
	}
	defer spawnChores(r) // to replace it, or to discard those that are stale
	wantSpares(r)
	inputs := sync.OnceValue(func() *spare.Inputs {
		if read, err := aheadInputs(ctx, r, from.record); err == nil {
			return read
		}
		return nil
	})
	go inputs() // while git compares the commits
	for _, id := range ids {
		if s, err := r.Load(id); err == nil && claim(ctx, s, from, inputs) {
			return s
		}
	}
	return nil
}

// claim reports whether the spare has become the new session.
func claim(ctx context.Context, s *workspace.Session, from *origin, inputs func() *spare.Inputs) (claimed bool) {
	// A spare is never the reason for an error.
	_ = tryTransit(ctx, s, func(transition *session.Transition) error {
		advance, ok := suits(ctx, s, inputs, from.record.Base)
		if !ok {
			return nil
		}
		if claimed = becomeSession(ctx, s, transition, *from, advance) == nil; claimed {
			return nil
		}
		err := recoverSession(ctx, s.Repo, s.Record.ID)
		// Its branch stays until the spare has been torn down.
		if taken, err := takenNames(ctx, s.Repo, true); err == nil {
			from.taken = taken
		}
		return err
	})
	return claimed
}

// suits reports whether the spare can become a session at base, and how it gets there.
func suits(ctx context.Context, s *workspace.Session, inputs func() *spare.Inputs, base string) (advance worktree.Advance, ok bool) {
	record := s.Record
	if record.Phase != session.Ahead || record.Setup.State != api.SetupSucceeded || record.AheadKey == "" || s.Intact() != nil {
		return advance, false
	}
	listed, err := os.Stat(s.Repo.File("ahead", record.ID)) // between the checkout and setup
	if err != nil || s.Tree.OriginalsChanged(listed.ModTime(), record.AheadCopies) {
		return advance, false
	}
	changes, err := s.Repo.Git.Common().Changes(ctx, record.Base, base)
	ok = err == nil && inputs() != nil && inputs().Key == record.AheadKey && !inputs().AffectedBy(changes) &&
		!s.Tree.EditedSince(listed.ModTime(), changes) &&
		(len(changes) == 0 || !s.Tree.UsesCustomFilter(ctx, changes)) // such a filter may be setup's work
	return worktree.Advance{From: record.Base, To: base, Changes: changes}, ok
}

func becomeSession(ctx context.Context, s *workspace.Session, transition *session.Transition, from origin, advance worktree.Advance) error {
	name, err := s.Repo.Sessions.ClaimName(s.Record.ID, from.stem, from.taken)
	if err != nil {
		return err
	}
	err = s.UpdateIf(moveTo(session.Creating, func(record *session.Record) {
		record.Name, record.Branch = name, branchPrefix+name
		record.Base, record.Into, record.BaseIsKept = from.record.Base, from.record.Into, from.record.BaseIsKept
		record.FromCheckout, record.CreatedAt = from.record.FromCheckout, time.Now().UTC()
	}))
	if err != nil {
		return err
	}
	advanced := make(chan error, 1)
	go func() { advanced <- advance.Apply(ctx, s.Tree.Git().Holding(transition.Lock), s.Tree.Config) }()
	indexReady := sync.OnceValue(func() error { return <-advanced })
	if err = s.Tree.Reveal(ctx, transition.Lock, s.Record.Base); err == nil {
		spawnChores(s.Repo) // now, while there is only waiting to do
		err = s.Private().Reseed(ctx, indexReady)
	}
	if err = cmp.Or(indexReady(), err); err == nil {
		err = s.Tree.Complete()
	}
	if err != nil {
		return err
	}
	if err := s.UpdateIf(moveTo(session.Ready, func(record *session.Record) {
		record.AheadKey, record.AheadCopies = "", nil
	})); err != nil {
		return err
	}
	_ = unlistAhead(s.Repo, s.Record.ID) // a claim checks the phase too
	return nil
}

// aheadInputs are what an early setup for such a session depends on. They are
// nil if the repository has not asked for one.
func aheadInputs(ctx context.Context, r *workspace.Repo, record session.Record) (*spare.Inputs, error) {
	config, _ := review.Config(r, record)
	if !config.Setup.Ahead {
		return nil, nil
	}
	own, err := r.Own()
	if err != nil {
		return nil, err
	}
	settings, _ := r.Machine.Settings()
	facts := []any{r.Checkout(), record.Versions, own, settings.Sandbox, r.Machine.User().Path(), pool(r).Key()}
	scripts, all := own.SetupScript, own.SetupScript+"\n"+own.TeardownScript
	for _, path := range []string{api.SetupPath, api.TeardownPath} {
		script, _, err := review.Approved(r, record, path)
		if err != nil {
			return nil, err
		}
		facts, all = append(facts, script.FullAccess()), all+"\n"+string(script.Bytes())
		if path == api.SetupPath {
			scripts += "\n" + string(script.Bytes())
		}
	}
	if scripts == "\n" {
		return nil, nil
	} else if name := spare.UnknownVariable(all); name != "" {
		return nil, fault.New(fault.Failed, "a script uses $%s, which an early run does not have", name).
			WithHint("use $TYBA_SESSION_ID, or give a default as in ${%s:-spare}", name)
	}
	return spare.ReadInputs(ctx, r.Git, config.Setup.Inputs, scripts, facts...)
}
