package turns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/workspace"
)

// Undo takes the worktree back to before a turn, by default the last, and is a turn itself.
// It asks mayUndo once no other turn can begin.
func Undo(ctx context.Context, s *workspace.Session, number int, mayUndo func() error) (undone api.Undone, err error) {
	if err := Settle(ctx, s); err != nil {
		return undone, err
	}
	err = change(ctx, s, func(b *book) error {
		i, err := b.find(number)
		if err = cmp.Or(err, mayUndo()); err == nil {
			undone, err = b.undo(ctx, b.Turns[i])
		}
		return err
	})
	if undone.Redo != 0 {
		s.Report("storing a turn", s.Amend(func(record *session.Record) { record.Agent.Turns = undone.Redo }))
	}
	return undone, err
}

func (b *book) undo(ctx context.Context, turn entry) (api.Undone, error) {
	// What was committed in the sandbox must be outside, or it would be neither saved nor undone.
	if err := b.session.Sync(ctx); err != nil {
		return api.Undone{}, err
	}
	target, err := b.store.Load(turn.Before)
	if err != nil {
		return api.Undone{}, err
	}
	now, _, err := b.take(ctx)
	if err != nil {
		return api.Undone{}, err
	}
	plan, err := b.store.Plan(ctx, now, target)
	if err != nil {
		return api.Undone{}, err
	}
	wayBack, err := b.store.Save(plan.From)
	if err != nil {
		return api.Undone{}, err
	}
	undone := api.Undone{Turn: turn.Number, Files: []string{}, Notices: []string{}}
	undone.Redo = b.add(entry{Turn: api.Turn{Undoes: turn.Number, EndedAt: time.Now()}, Before: wayBack})
	b.Untold = note(turn, nil)
	if err := store.WriteDurable(bookPath(b.session), b); err != nil {
		return api.Undone{}, err
	}

	ctx = context.WithoutCancel(ctx) // Half an undo is of no use to anyone.
	outcome, err := plan.Apply(ctx)
	if err = errors.Join(err, b.session.Sync(ctx)); err != nil {
		again := api.ActionUndo.On(b.session.Record.Ref())
		return undone, fault.New(fault.Failed, "the undo stopped half way: %v", err).
			WithHint("nothing is lost; undo turn %d again to finish, or undo turn %d to go back", turn.Number, undone.Redo).
			Offering(again)
	}
	b.Untold, b.last().After = note(turn, outcome.Changed), turn.Before
	undone.Files = append(undone.Files, outcome.Changed...)
	undone.Text = fmt.Sprintf("went back to before turn %d; files changed: %d", turn.Number, len(undone.Files))
	if len(outcome.Left) > 0 {
		undone.Notices = append(undone.Notices,
			"too large to keep, or in the way of ignored files, and so left as they are: "+listed(outcome.Left))
	}
	if nested := plan.Repositories(); len(nested) > 0 {
		undone.Notices = append(undone.Notices, "repositories of their own, in which nothing was undone: "+listed(nested))
	}
	if _, _, err := b.take(ctx); err != nil { // The next turn's checkpoint may fall back on this one.
		b.session.Report("taking a checkpoint after an undo", err)
	}
	return undone, nil
}

// note tells the agent of an undo, in one line.
func note(turn entry, files []string) string {
	moment := "an earlier turn"
	if turn.Undoes != 0 {
		moment = "an earlier undo"
	} else if turn.Prompt != "" {
		moment = fmt.Sprintf("the prompt “%s”", OneLine(turn.Prompt, 60))
	}
	words := "Note: the user undid some changes. The files and git are again as they were before " + moment
	if len(files) > 0 {
		words += ", which changed " + listed(files)
	}
	// Agents read @ as a file to attach.
	return strings.ReplaceAll(words, "@", "") + ". Read files again before you rely on them."
}

func listed(files []string) string {
	const named = 8
	list := OneLine(strings.Join(files[:min(len(files), named)], ", "), 400)
	if len(files) > named {
		list += fmt.Sprintf(" and %d more", len(files)-named)
	}
	return list
}

// Untold returns what the agent has yet to hear of an undo, as the lines that go before its next prompt.
func Untold(s *workspace.Session) string {
	if b, err := read(s); err == nil && b.Untold != "" {
		return b.Untold + "\n"
	}
	return ""
}
