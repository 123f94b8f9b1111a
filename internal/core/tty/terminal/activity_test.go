package terminal

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/tty/screen"
)

func TestActivityChangesOnlyForWorkSilenceAndAttention(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a activity
		heard := make(chan api.Activity, 10)
		defer a.report(func(state api.Activity) { heard <- state })()
		text, bell := screen.Effects{Printed: true}, screen.Effects{Attention: true}
		after := func(what string, wait time.Duration, want ...api.Activity) {
			t.Helper()
			time.Sleep(wait)
			synctest.Wait()
			var got []api.Activity
			for len(heard) > 0 {
				got = append(got, <-heard)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("after %s: got %v, want %v", what, got, want)
			}
		}

		after("a silent start", time.Minute, api.Idle)
		a.output(text)
		after("output", 0, api.Working)
		for range 5 {
			a.output(text)
			after("more output", QuietTime-time.Second)
		}
		after("silence", time.Second, api.Idle)
		if a.timer.Stop() {
			t.Error("a timer runs while idle")
		}
		a.output(screen.Effects{Replies: []byte("x")})
		after("a query", time.Second)
		a.input(true)
		a.output(text)
		after("an echo", time.Minute)
		a.output(bell)
		after("a bell", time.Minute, api.Attention)
		a.output(text)
		a.input(false)
		after("output and a focus report", time.Minute)
		a.input(true)
		after("a key", time.Second, api.Idle)
		a.output(text)
		after("new output", time.Minute, api.Working, api.Idle)
	})
}
