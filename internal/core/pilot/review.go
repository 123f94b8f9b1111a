package pilot

import (
	"strings"
	"time"

	"tyba-sidecar/internal/core/agent"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/tty/screen"
)

// finding is the result of one review.
type finding struct {
	Report
	shown         api.Agent // what to store; zero if that has to wait
	questionLines []string
	unsettled     bool // the clock alone may change things soon
	awaitsRoom    bool // something may have to be stored or typed once the disk has room
}

// review acts on what the clock and the screen say.
func (p *Pilot) review() finding {
	view := p.terminal.View()
	if p.launchedAt.IsZero() {
		return finding{Report: Report{Hold: p.hold(view), Working: true, InTurn: true}}
	}
	p.knowsInput = p.knowsInput || p.showsEmptyInput(view)
	starting := p.starting(view)
	p.reviewTurn(view, starting)
	awaitsQuestion := p.reviewQuestion(view)

	found := finding{Report: Report{Hold: p.hold(view), Exact: p.exact}, questionLines: p.questionLines}
	if p.early != nil && !p.typing && p.takesDraft(view, starting) {
		p.typing = true
		p.workers.Go(p.pasteEarly)
	} else if p.next != nil && found.Hold == nil {
		p.typing = true
		p.workers.Go(p.typeNext)
	}
	givesSoon := p.next != nil && (found.Hold == nil || found.Hold.Brief)
	p.watchesScreen = p.signs.Reports && !p.knowsInput || p.turn == api.TurnBlocked ||
		p.current == nil && (p.next != nil || p.signs.DrawsEarly && p.typedAt.IsZero())
	holdsDraft := p.early != nil && p.turn != api.TurnBlocked
	found.unsettled = starting || holdsDraft || givesSoon || awaitsQuestion || p.submitted != nil ||
		p.current != nil && !p.exact && p.activity != api.Working
	found.InTurn = p.inTurn()
	comesUp := starting || p.exact && p.mayStillDraw(view)
	found.Working = awaitsQuestion || p.turn != api.TurnBlocked && !p.rang && (found.InTurn || givesSoon || comesUp)
	if !awaitsQuestion {
		// An agent that is about to get its next prompt does not need the user.
		found.shown = p.show(p.unseen && !givesSoon)
	}
	return found
}

// inTurn reports whether the agent may be changing files, or is about to.
func (p *Pilot) inTurn() bool {
	// A line that the user entered may be no prompt at all, so it counts only for a moment.
	if given := p.submitted; given != nil && (!given.byUser() || time.Since(given.at.Time) < time.Second) {
		return true
	}
	return p.typing || p.current != nil || p.turn == api.TurnWorking || !p.exact && p.activity == api.Working
}

func (p *Pilot) show(unseen bool) api.Agent {
	shown := api.Agent{Activity: api.Idle, Turn: p.turn, Message: p.question, Since: p.since, Unseen: unseen}
	switch {
	case p.turn == api.TurnBlocked || unseen:
		shown.Activity = api.Attention
	case p.turn == api.TurnWorking || p.turn == "" && (p.exact || p.activity == api.Working):
		shown.Activity = api.Working
	}
	return shown
}

// starting reports whether an agent that is known to report its state has yet to do so.
// Silence proves nothing then, since gemini and opencode start up in silence.
func (p *Pilot) starting(view screen.View) bool {
	const least, most = 10 * time.Second, time.Minute
	age := time.Since(p.launchedAt)
	if p.exact {
		return p.turn == ""
	}
	blank := p.printedAt.IsZero() || view.Alternate && strings.Join(view.Lines, "") == ""
	return p.signs.Reports && p.reported.State == "" && (age < least || blank && age < most)
}

// reviewQuestion reads from the screen what the agent does not report. It
// tells whether a question has just been asked whose words are still being drawn.
func (p *Pilot) reviewQuestion(view screen.View) (wait bool) {
	const drawingTime = 40 * time.Millisecond
	message, blocked := p.blockedBy()
	if p.exact && p.signs.Reports && p.reported.State == "idle" && !blocked {
		// Gemini says that it is ready while it asks whether to trust the folder.
		// A dialog that follows the user's keys is a menu that they opened.
		unbidden := p.signs.ShowsDialog(view.Lines) && (p.typedAt.IsZero() || p.turn == api.TurnBlocked)
		if blocked = unbidden || !p.knowsInput && agent.LooksLikeQuestion(view.Lines, view.Around); blocked {
			p.become(api.TurnBlocked, "")
		} else if p.turn == api.TurnBlocked {
			p.hear(p.reported)
		}
	}
	if !blocked || message != "" || !p.signs.Reports {
		p.questionLines = nil
		return false
	}
	if p.signs.Question(view.Lines) != "" { // In the midst of drawing, the screen may lack it.
		p.questionLines = view.Lines
	}
	return p.questionLines == nil && time.Since(p.since) < drawingTime
}
