//go:build linux

package network

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"tyba-sidecar/internal/testenv"
)

var kills = flag.Int("kills", 10, "how many gates the soak kills")

// A gate is the host of its launch. Killed at any moment, it takes that launch along,
// lets nothing out, and leaves the session's other launches their network.
func TestKilledGatesNeverLeaveASessionOpen(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.tyba("network", "allow", "ok.soak.test")
	const attempts = "curl -s http://leak.soak.test >/dev/null || :; nc -z leak.soak.test 22 || :; nc -z " + serverAddress + " 80 || :; "
	bystander := u.background("work", "until test -e done; do "+attempts+curl+"http://ok.soak.test >/dev/null; echo fine; sleep 0.1; done")
	bystander.await(t, "fine")
	random := rand.New(rand.NewPCG(1, 2))
	for range *kills {
		victim := u.background("work", "nc -lk 3000 & while :; do "+attempts+"curl -s http://ok.soak.test; done")
		time.Sleep(time.Duration(random.IntN(1<<random.IntN(9))) * time.Millisecond)
		testenv.Must(t, victim.Process.Kill())
		_ = victim.Wait()
		u.succeeds(curl+"http://ok.soak.test", "hello")
	}
	testenv.Eventually(t, "the killed servers are withdrawn", func() bool { return len(u.session("work").Servers) == 0 })
	u.succeeds("touch done")
	if err := bystander.Wait(); err != nil {
		t.Errorf("the launch beside them failed: %v\n%s", err, bystander.output())
	}
	if world.lookedUp("leak.soak.test") || world.visited("leak.soak.test") {
		t.Error("something left")
	}
	testenv.Eventually(t, "no process is left", func() bool { return !strings.Contains(u.Sh("ps -eww -o args"), u.Home) })
}
