package rpc

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/watch"
)

func TestBacklogIsBoundedOrderedAndEndsOnTheTruth(t *testing.T) {
	const largest, subjects = 1 << 20, 6
	filler := strings.Repeat("x", largest)
	rapid.Check(t, func(t *rapid.T) {
		b, last, total := newBacklog(), map[watch.Subject]watch.Event{}, 0
		pushed := rapid.IntRange(0, 60).Draw(t, "events")
		for i := range pushed {
			name := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "session")
			text := filler[:rapid.SampledFrom([]int{1, largest}).Draw(t, "size")]
			kind := rapid.SampledFrom([]watch.Kind{watch.SessionChanged, watch.Output, watch.ReviewChanged}).Draw(t, "kind")
			event := watch.Event{Subject: watch.Subject{Kind: kind, Key: name}, Value: map[watch.Kind]any{
				watch.SessionChanged: api.Session{Port: i},
				watch.Output:         api.Output{Text: text},
				watch.ReviewChanged:  api.Review{Files: []api.ReviewFile{{Content: text}}},
			}[kind]}
			b.push(event)
			last[event.Subject], total = event, total+weight(event)
		}

		events, size, port := b.take(), 0, -1
		kept := map[watch.Subject]watch.Event{}
		for _, event := range events {
			kept[event.Subject], size = event, size+weight(event)
			if session, ok := event.Value.(api.Session); ok {
				if session.Port <= port {
					t.Fatal("out of order")
				}
				port = session.Port
			}
		}
		if size > maxBacklog+(subjects+1)*2*largest || total <= maxBacklog && len(events) != pushed {
			t.Fatalf("kept %d of %d events, %d of %d bytes", len(events), pushed, size, total)
		}
		for about, want := range last {
			got := kept[about]
			if output, ok := got.Value.(api.Output); ok {
				got.Value = api.Output{Text: strings.TrimPrefix(output.Text, gapMark)}
			}
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("lost the last word on %v", about)
			}
		}
	})
}
