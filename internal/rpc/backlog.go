package rpc

import (
	"slices"
	"sync"

	"tyba-sidecar/internal/core/api"
)

const (
	maxBacklog = 4 << 20 // bytes, roughly
	gapMark    = "\n[some output is left out here; the log has it]\n"
)

// backlog holds, in order, the events that the editor has yet to read. Once it
// is full, an event replaces the earlier ones on its subject. So the watcher
// never waits, memory is bounded, and the editor still ends on the true state.
type backlog struct {
	filled signal

	mu     sync.Mutex
	events []api.Event
	size   int
}

func newBacklog() *backlog { return &backlog{filled: newSignal()} }

func (b *backlog) push(event api.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.size > maxBacklog && b.drop(subjectOf(event)) && event.Output != nil {
		output := *event.Output
		output.Text = gapMark + output.Text
		event.Output = &output
	}
	b.events = append(b.events, event)
	b.size += weight(event)
	b.filled.raise()
}

// drop reports whether there was any event on the subject.
func (b *backlog) drop(about subject) bool {
	before := b.size
	b.events = slices.DeleteFunc(b.events, func(event api.Event) bool {
		if subjectOf(event) != about {
			return false
		}
		b.size -= weight(event)
		return true
	})
	return b.size < before
}

func (b *backlog) take() []api.Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	events := b.events
	b.events, b.size = nil, 0
	return events
}

// subject is what an event is about.
type subject struct{ kind, repo, name string }

func subjectOf(event api.Event) subject {
	switch {
	case event.Consent != nil:
		return subject{"consent", event.Consent.Repo, event.Consent.Session}
	case event.Session != nil:
		return subject{"session", event.Session.Repo, event.Session.ID}
	case event.Output != nil && event.Output.Agent:
		return subject{"agent", event.Output.Repo, event.Output.Session}
	case event.Output != nil:
		return subject{"setup", event.Output.Repo, event.Output.Session}
	}
	return subject{"notice", "", event.Notice}
}

func weight(event api.Event) int {
	size := 1 << 10 // all but the fields that can be long
	if event.Output != nil {
		size += len(event.Output.Text)
	}
	if event.Consent != nil {
		for _, file := range event.Consent.Files {
			size += len(file.Content) + len(file.Display) + len(file.Diff)
		}
	}
	return size
}
