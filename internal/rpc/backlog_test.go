package rpc

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/api"
)

func TestBacklogIsBoundedOrderedAndEndsOnTheTruth(t *testing.T) {
	const largest, subjects = 1 << 20, 6
	filler := strings.Repeat("x", largest)
	rapid.Check(t, func(t *rapid.T) {
		b, last, total := newBacklog(), map[subject]api.Event{}, 0
		pushed := rapid.IntRange(0, 60).Draw(t, "events")
		for i := range pushed {
			name := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "session")
			text := filler[:rapid.SampledFrom([]int{1, largest}).Draw(t, "size")]
			event := []api.Event{
				{Session: &api.Session{ID: name, Port: i}},
				{Output: &api.Output{Session: name, Text: text}},
				{Consent: &api.Review{Session: name, Files: []api.ReviewFile{{Content: text}}}},
			}[rapid.IntRange(0, 2).Draw(t, "kind")]
			b.push(event)
			last[subjectOf(event)], total = event, total+weight(event)
		}

		events, size, port := b.take(), 0, -1
		kept := map[subject]api.Event{}
		for _, event := range events {
			kept[subjectOf(event)], size = event, size+weight(event)
			if event.Session != nil {
				if event.Session.Port <= port {
					t.Fatal("out of order")
				}
				port = event.Session.Port
			}
		}
		if size > maxBacklog+(subjects+1)*2*largest || total <= maxBacklog && len(events) != pushed {
			t.Fatalf("kept %d of %d events, %d of %d bytes", len(events), pushed, size, total)
		}
		for about, want := range last {
			got := kept[about]
			if got != want && (got.Output == nil || got.Output.Text != gapMark+want.Output.Text) {
				t.Fatalf("lost the last word on %v", about)
			}
		}
	})
}
