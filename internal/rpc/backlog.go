package rpc

import (
	"slices"
	"sync"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/watch"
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
	events []watch.Event
	size   int
}

func newBacklog() *backlog { return &backlog{filled: newSignal()} }

func (b *backlog) push(event watch.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.size > maxBacklog && b.drop(event.Subject) && event.Kind == watch.Output {
		output := event.Value.(api.Output)
		output.Text = gapMark + output.Text
		event.Value = output
	}
	b.events = append(b.events, event)
	b.size += weight(event)
	b.filled.raise()
}

// drop reports whether there was any event on the subject.
func (b *backlog) drop(about watch.Subject) bool {
	before := b.size
	b.events = slices.DeleteFunc(b.events, func(event watch.Event) bool {
		if event.Subject != about {
			return false
		}
		b.size -= weight(event)
		return true
	})
	return b.size < before
}

func (b *backlog) take() []watch.Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	events := b.events
	b.events, b.size = nil, 0
	return events
}

func weight(event watch.Event) int {
	size := 1 << 10 // all but the fields that can be long
	switch value := event.Value.(type) {
	case api.Output:
		size += len(value.Text)
	case api.Review:
		for _, file := range value.Files {
			size += len(file.Content) + len(file.Display) + len(file.Diff)
		}
	}
	return size
}
