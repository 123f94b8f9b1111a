package turns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/text"
	"tyba-sidecar/internal/core/vcs/checkpoint"
	"tyba-sidecar/internal/core/workspace"
)

const (
	aboutTurns  session.Topic = "turns"
	aboutNested session.Topic = "nested"
	// maxPrompt and maxTask are how many characters of a prompt are kept with its turn, and as the session's task.
	maxPrompt, maxTask = 200, 2000
	// patience bounds a checkpoint, which a prompt may be waiting for.
	patience = 2 * time.Minute
)

// Start describes the beginning of a turn.
type Start struct {
	Prompt string // masked
	// At is when the agent got the prompt. It is zero if the agent has yet to get it.
	At   checkpoint.Moment
	Told bool // the agent has heard of the last undo, or need not
	// Fresh says that the session was made just now, for this turn.
	Fresh bool
}

// Begin records a turn, and returns its number. A checkpoint that fails becomes
// a notice, since the agent has to go on. The number is zero if nothing could be stored.
func Begin(ctx context.Context, s *workspace.Session, start Start) (number int) {
	return begin(ctx, s, start, func(ctx context.Context, b *book) (checkpoint.State, error) {
		state, earlier, err := b.take(ctx)
		if err == nil && !start.At.IsZero() && earlier.Head.Commit != "" {
			state = b.store.Backdate(state, earlier, start.At)
		}
		return state, err
	})
}

// begin records a turn with the state that before gives.
func begin(
	ctx context.Context, s *workspace.Session, start Start, before func(context.Context, *book) (checkpoint.State, error),
) (number int) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	failure := change(ctx, s, func(b *book) error {
		turn := entry{Turn: api.Turn{Prompt: OneLine(start.Prompt, maxPrompt)}}
		state, err := before(ctx, b)
		if err == nil {
			turn.Before, err = b.store.Save(state)
		}
		if start.Told {
			b.Untold = ""
		}
		number = b.add(turn)
		s.Report("dropping old checkpoints", b.trim(ctx))
		return err
	})
	s.Report("storing a turn", s.Amend(func(record *session.Record) {
		record.Agent.Turns = cmp.Or(number, record.Agent.Turns)
		record.Task = cmp.Or(record.Task, Task(start.Prompt))
		record.SetNotices(aboutTurns)
		if failure != nil && !errors.Is(failure, context.Canceled) {
			record.SetNotices(aboutTurns, "the last turn has no checkpoint, and cannot be undone: "+fault.Sentence(failure))
		}
	}))
	return number
}

// End records that the last turn is over, if it is not yet. Unless that is
// exact, the agent may still be at work, and the turn reaches to the next.
func End(ctx context.Context, s *workspace.Session, exact bool) {
	if b, err := read(s); err != nil || b.last() == nil || !b.last().EndedAt.IsZero() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s.Report("storing the end of a turn", change(ctx, s, func(b *book) (err error) {
		turn := b.last()
		if turn == nil || !turn.EndedAt.IsZero() {
			return nil
		}
		turn.EndedAt = time.Now()
		if exact && s.Intact() == nil {
			var state checkpoint.State
			if state, _, err = b.take(ctx); err == nil {
				turn.After = b.Latest
				err = warnOfRepositories(s, state.Nested)
			}
		}
		return err
	}))
}

// warnOfRepositories names the untracked ones that the user's git must not stage. They have
// no entry to seal yet, and git would enter one right after making that.
func warnOfRepositories(s *workspace.Session, untracked []checkpoint.Path) error {
	const warning = "%s is a repository with hooks or settings of its own; stage it only in the sandbox, or your git may run them"
	var notices []string
	for _, path := range untracked {
		if s.Sandboxed() && s.Private().MayRunPrograms(string(path)) {
			notices = append(notices, fmt.Sprintf(warning, text.Line(string(path))))
		}
	}
	return s.Amend(func(record *session.Record) { record.SetNotices(aboutNested, notices...) })
}

// Prepare takes a checkpoint for a turn that may soon begin. Begin relies on it for whatever the agent
// changes before Begin has looked.
func Prepare(ctx context.Context, s *workspace.Session) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// Begin meets the same failure, and tells the user.
	_ = change(ctx, s, func(b *book) error {
		_, _, err := b.take(ctx)
		return errors.Join(err, b.trim(ctx))
	})
}

// Task is a masked prompt as it is kept with the session.
func Task(prompt string) string {
	return shorten(text.Visible(strings.ReplaceAll(strings.TrimSpace(prompt), "\r\n", "\n")), maxTask)
}

// OneLine makes a harmless line of at most that many characters from what an agent or a user wrote.
func OneLine(written string, characters int) string {
	return shorten(text.Line(strings.Join(strings.Fields(written), " ")), characters)
}

func shorten(s string, characters int) string {
	if utf8.RuneCountInString(s) <= characters {
		return s
	}
	return fmt.Sprintf("%.*s…", characters-1, s)
}
