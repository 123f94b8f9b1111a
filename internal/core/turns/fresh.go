package turns

import (
	"context"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/vcs/checkpoint"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/workspace"
)

// BeginLaunch is Begin for a prompt that an agent is started with.
//
// What a fresh session holds is often known without a look, so its agent starts at once.
// The caller must then call verify, which takes the checkpoint while the agent works.
func BeginLaunch(ctx context.Context, s *workspace.Session, start Start) (number int, verify func()) {
	presumed, known := presume(s)
	if !start.Fresh || !known {
		return Begin(ctx, s, start), nil
	}
	at, own := checkpoint.Now(), *s // The caller goes on updating the record.
	number = begin(ctx, s, start, func(context.Context, *book) (checkpoint.State, error) { return presumed, nil })
	return number, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		// After a failure, the turn keeps what was presumed.
		own.Report("taking the first checkpoint", change(ctx, &own, func(b *book) error {
			index, err := b.find(number)
			if err != nil {
				return err
			}
			state, _, err := b.take(ctx)
			if err != nil {
				return err
			}
			before, err := b.store.Save(b.store.Backdate(state, presumed, at))
			if err == nil {
				b.Turns[index].Before = before
			}
			return err
		}))
	}
}

// presume returns the state in which a session was made: its base, with whatever
// a setup that ran ahead has left. After any other setup, that is not known.
func presume(s *workspace.Session) (state checkpoint.State, known bool) {
	record := s.Record
	b, err := read(s)
	if err != nil || record.Touched || b.last() != nil {
		return state, false
	}
	if record.Setup.State != api.SetupNone {
		if state, err = b.store.Load(b.Latest); err != nil || len(state.Staged) > 0 {
			return state, false
		}
	}
	state.Head = git.Head{Commit: record.Base, Ref: git.Heads + record.Branch}
	return state, true
}
