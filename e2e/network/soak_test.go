//go:build linux

package network

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tyba-sidecar/internal/core/api"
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

// On a full disk a running gate still tells hosts apart, and with room again it has forgotten nothing.
func TestAGateOnAFullDiskStaysShutAndKeepsItsRecord(t *testing.T) {
	t.Parallel()
	u := newcomer(t)
	u.Commit()
	disk := u.MoveToDisk(5)
	u.tyba("new", "work", "--no-agent")
	u.tyba("network", "allow", "ok.disk.test")
	shell := u.Command(testenv.Binary, "exec", "work", "--", "sh")
	input, err := shell.StdinPipe()
	testenv.Must(t, err)
	output, err := shell.StdoutPipe()
	testenv.Must(t, errors.Join(err, shell.Start()))
	defer func() { testenv.Must(t, errors.Join(input.Close(), shell.Wait())) }()
	lines := bufio.NewScanner(output)
	reaches := func(host string) bool {
		fmt.Fprintf(input, "curl -s -m 60 http://%s | grep hello || echo refused\n", host)
		return lines.Scan() && lines.Text() != "refused"
	}
	testenv.Equal(t, "the allowed host is reached", reaches("ok.disk.test"), true)
	for round := range 2 * *testenv.SoakRounds {
		leak, later, port := fmt.Sprint("leak", round, ".disk.test"), fmt.Sprint("later", round, ".disk.test"), 3000+round
		disk.Fill(6)
		fmt.Fprintf(input, "nc -lk %d > /dev/null & until nc -z localhost %[1]d; do sleep 0.01; done\n", port)
		testenv.Equal(t, "the allowed host is reached", reaches("ok.disk.test"), true)
		testenv.Equal(t, "another is reached", reaches(leak), false)
		allowed := disk.Try(`tyba-sidecar network allow "$1"`, later)
		disk.Try("tyba-sidecar exec work -- curl -sf http://ok.disk.test")
		if disk.Free(); !allowed {
			u.tyba("network", "allow", later)
		}
		testenv.Equal(t, "the host that was allowed meanwhile is reached", reaches(later), true)
		testenv.Eventually(t, "the refusal and the server are listed", func() bool {
			servers := u.session("work").Servers
			return strings.Contains(u.verdicts("work"), leak+":80 refused") && len(servers) == 1 && servers[0].Port == port
		})
		fmt.Fprintln(input, "kill $!; wait")
		if world.lookedUp(leak) || world.visited(leak) {
			t.Error("something left")
		}
	}
}

// Fifty sessions serve on one port at once. Each reaches its own server, and only the host that was allowed for it.
func TestFiftyGatesKeepTheirSessionsApart(t *testing.T) {
	// It runs alone, since the users of other tests may lease some of its 500 ports.
	u := newcomer(t)
	u.Commit()
	const sessions = 50
	var making sync.WaitGroup
	for n := range sessions {
		making.Go(func() {
			const script = `tyba-sidecar new "$1" --no-agent; tyba-sidecar network allow "$1.fifty.test" --session "$1"`
			if _, stderr, err := u.Try(script, fmt.Sprint("s", n)); err != nil {
				t.Errorf("%v: %s", err, stderr)
			}
		})
	}
	making.Wait()
	random := rand.New(rand.NewPCG(1, 50))
	for range *testenv.SoakRounds {
		var jobs []job
		for n := range sessions {
			other := (n + 1 + random.IntN(sessions-1)) % sessions
			jobs = append(jobs, u.background(fmt.Sprint("s", n), fmt.Sprintf(`echo s%d | nc -Nl 3000 &
				curl -s http://s%[1]d.fifty.test; curl -s http://s%d.fifty.test | grep hello || echo refused; wait`, n, other)))
		}
		for n, j := range jobs {
			j.await(t, "refused")
			testenv.Contains(t, j.output(), fmt.Sprintf("hello from s%d.fifty.test\nrefused\n", n))
		}
		var listed []api.Session
		testenv.Eventually(t, "every server is published", func() bool {
			listed = testenv.JSON[[]api.Session](u.User, "list")
			return !slices.ContainsFunc(listed, func(s api.Session) bool { return len(s.Servers) != 1 })
		})
		for _, s := range listed {
			address, err := url.Parse(s.Servers[0].URL)
			testenv.Must(t, err)
			testenv.Equal(t, "the server at "+s.Servers[0].URL, u.Sh(dial("127.0.0.1", address.Port())), s.Name)
		}
		for _, j := range jobs {
			testenv.Must(t, j.Wait())
		}
	}
}
