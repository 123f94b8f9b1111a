package core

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
	"tyba-sidecar/internal/core/vcs/spare"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// A spare that is set up ahead is a session with no name and no branch yet.

// aheadIDs lists them, so that a claim need not read every record.
func (r *Repo) aheadIDs() []string {
	ids, _ := store.Names(r.file("ahead"))
	return ids
}

func (r *Repo) unlistAhead(id string) error {
	return store.IgnoreMissing(os.Remove(r.file("ahead", id)))
}

// claimAhead turns one that suits into the new session, or returns nil.
func (r *Repo) claimAhead(ctx context.Context, from *origin) *handle {
	ids := r.aheadIDs()
	if len(ids) == 0 || from.record.Untrusted || from.record.Branch != "" || r.spareCount() == 0 {
		return nil
	}
	defer r.spawnChores() // to replace it, or to discard those that are stale
	r.wantSpares()
	inputs := sync.OnceValue(func() *spare.Inputs {
		if read, err := r.aheadInputs(ctx, from.record); err == nil {
			return read
		}
		return nil
	})
	go inputs() // while git compares the commits
	for _, id := range ids {
		if h, err := r.load(id); err == nil && h.claim(ctx, from, inputs) {
			return h
		}
	}
	return nil
}

// claim reports whether the spare has become the new session.
func (h *handle) claim(ctx context.Context, from *origin, inputs func() *spare.Inputs) (claimed bool) {
	// A spare is never the reason for an error.
	_ = h.nextStep(ctx, h.sessions.TryBegin, func(step *session.Step) error {
		advance, ok := h.suits(ctx, inputs, from.record.Base)
		if !ok {
			return nil
		}
		if claimed = h.becomeSession(ctx, step, *from, advance) == nil; claimed {
			return nil
		}
		err := h.settle(ctx, h.record.ID)
		// Its branch stays until the spare has been torn down.
		if taken, err := h.takenNames(ctx, true); err == nil {
			from.taken = taken
		}
		return err
	})
	return claimed
}

// suits reports whether the spare can become a session at base, and how it gets there.
func (h *handle) suits(ctx context.Context, inputs func() *spare.Inputs, base string) (advance worktree.Advance, ok bool) {
	record := h.record
	if record.Phase != session.Ahead || record.Setup.State != api.SetupSucceeded || record.AheadKey == "" || h.tree.Intact("") != nil {
		return advance, false
	}
	listed, err := os.Stat(h.file("ahead", record.ID)) // between the checkout and setup
	if err != nil || h.tree.OriginalsChanged(listed.ModTime(), record.AheadCopies) {
		return advance, false
	}
	changes, err := h.repo.Common().Changes(ctx, record.Base, base)
	ok = err == nil && inputs() != nil && inputs().Key == record.AheadKey && !inputs().AffectedBy(changes) &&
		!h.tree.EditedSince(listed.ModTime(), changes) &&
		(len(changes) == 0 || !h.tree.UsesCustomFilter(ctx, changes)) // such a filter may be setup's work
	return worktree.Advance{From: record.Base, To: base, Changes: changes}, ok
}

func (h *handle) becomeSession(ctx context.Context, step *session.Step, from origin, advance worktree.Advance) error {
	name, err := h.sessions.ClaimName(h.record.ID, from.stem, from.taken)
	if err != nil {
		return err
	}
	err = h.update(func(record *session.Record) {
		record.Phase, record.Name, record.Branch = session.Creating, name, branchPrefix+name
		record.Base, record.Into, record.BaseIsKept = from.record.Base, from.record.Into, from.record.BaseIsKept
		record.FromCheckout, record.CreatedAt = from.record.FromCheckout, time.Now().UTC()
	})
	if err != nil {
		return err
	}
	advanced := make(chan error, 1)
	go func() { advanced <- advance.Apply(ctx, h.tree.Git().Holding(step.Lock), h.tree.Config) }()
	indexReady := sync.OnceValue(func() error { return <-advanced })
	if err = h.tree.Reveal(ctx, step.Lock, h.record.Base); err == nil {
		h.spawnChores() // now, while there is only waiting to do
		err = h.private().Reseed(ctx, indexReady)
	}
	if err = cmp.Or(indexReady(), err); err == nil {
		err = h.tree.Complete()
	}
	if err != nil {
		return err
	}
	if err := h.update(func(record *session.Record) {
		record.Phase, record.AheadKey, record.AheadCopies = session.Ready, "", nil
	}); err != nil {
		return err
	}
	_ = h.unlistAhead(h.record.ID) // a claim checks the phase too
	return nil
}

// aheadInputs are what an early setup for such a session depends on. They are
// nil if the repository has not asked for one.
func (r *Repo) aheadInputs(ctx context.Context, record session.Record) (*spare.Inputs, error) {
	config, _ := r.repoConfig(record)
	if !config.Setup.Ahead {
		return nil, nil
	}
	own, err := r.own()
	if err != nil {
		return nil, err
	}
	settings, _ := r.settings()
	facts := []any{r.Path(), record.Versions, own, settings.Sandbox, r.user().Path(), r.pool().Key()}
	scripts, all := own.SetupScript, own.SetupScript+"\n"+own.TeardownScript
	for _, path := range []string{api.SetupPath, api.TeardownPath} {
		script, _, err := r.approved(record, path)
		if err != nil {
			return nil, fault.New(fault.NeedsApproval, "%v", err).WithHint("run `tyba-sidecar approve`")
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
	return spare.ReadInputs(ctx, r.repo, config.Setup.Inputs, scripts, facts...)
}
