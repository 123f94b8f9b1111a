package pilot

import (
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/prompts"
	"tyba-sidecar/internal/core/tty/screen"
	"tyba-sidecar/internal/core/workspace"
)

// A user who began a line during setup goes on typing while the agent starts.
// The Pilot collects that line, or the agent would get its end before its beginning.

// continueEarly adds keys to the line, and reports whether they were meant for it.
func (p *Pilot) continueEarly(typed []byte) bool {
	edit := p.early.Press(typed)
	if edit.Entered {
		p.keeper.Do(func(s *workspace.Session) {
			_, _, err := Enqueue(s, prompts.Prompt{Text: edit.Line})
			s.Report("queueing what was typed during setup", err)
			p.noteQueueChanged()
		})
	}
	if p.early.Text() == "" && !p.typing {
		p.early = nil
	}
	return !edit.Interrupted
}

// takesDraft reports whether the agent would keep text that is typed now.
func (p *Pilot) takesDraft(view screen.View, starting bool) bool {
	const startTime = time.Second // A program may throw away what is typed while it sets its terminal up.
	switch {
	case p.turn == api.TurnBlocked:
		return false
	case p.knowsInput:
		return p.showsEmptyInput(view) && !p.mayStillDraw(view)
	case p.signs.Reports:
		return !starting && !p.mayStillDraw(view)
	}
	return p.exact || time.Since(p.launchedAt) > startTime
}

// pasteEarly puts the line in the agent's input, where the user goes on with it.
func (p *Pilot) pasteEarly() {
	p.terminal.Type(func(press func(string)) {
		p.mu.Lock()
		defer p.mu.Unlock()
		keys, err := p.keysFor(p.early.Text(), p.terminal.View().BracketedPaste)
		p.session.Report("passing on what was typed during setup", err)
		p.draft.Press([]byte(keys))
		p.early, p.typing, p.typedAt = nil, false, time.Now()
		press(keys)
	})
	p.wake()
}
