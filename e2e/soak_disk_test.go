package e2e

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
)

// These tests need Linux, since the disk is mounted with unshare.

// steeredOnDisk is newSteered with the checkout, the worktree and the data folder on a disk that can fill.
func steeredOnDisk(t *testing.T, seed uint64) (steered, *testenv.Disk) {
	t.Parallel()
	u := steeringUser(t)
	disk := u.MoveToDisk(seed)
	return steered{u, testenv.JSON[api.Session](u, "new", "work", "--no-agent").Path}, disk
}

func (s steered) lastTurn() int {
	turns := testenv.JSON[[]api.Turn](s.User, "turns", "work")
	return turns[len(turns)-1].Number
}

func TestAnUndoOnAFullDiskLosesNothing(t *testing.T) {
	s, disk := steeredOnDisk(t, 1)
	const picture = "git rev-parse HEAD; git status --porcelain -uall; git ls-files -s; cat a.txt file* | cksum"
	s.in("for n in 1 2 3 4; do seq $n 4000 > file$n; done; git add file1")
	for round := range 4 * *testenv.SoakRounds {
		before := s.in(picture)
		s.Sh(`tyba-sidecar start work --headless --prompt "$1"`,
			fmt.Sprintf("do for n in 1 2 3; do echo %d > file$n; done; git commit -qam agent; echo %[1]d >> a.txt", round))
		turn := s.lastTurn()
		s.in("date +%N > file-by-hand")
		after := s.in(picture)

		disk.Fill(30)
		undone := disk.Try(`tyba-sidecar undo work --turn "$1"`, strconv.Itoa(turn))
		if disk.Free(); !undone {
			s.Sh(`tyba-sidecar undo work --turn "$1"`, strconv.Itoa(turn))
		}
		testenv.Equal(t, "after the undo", s.in(picture), before)
		s.Sh(`tyba-sidecar undo work --turn "$1"`, strconv.Itoa(turn+1))
		testenv.Equal(t, "after taking it back", s.in(picture), after)
		s.Sh(`tyba-sidecar undo work --turn "$1"`, strconv.Itoa(turn))
		testenv.Equal(t, "the sandbox's view", s.Sh(`tyba-sidecar exec work -- sh -ec "$1"`, picture), before)
	}
}

func TestAFullDiskNeitherRepeatsNorDropsAPrompt(t *testing.T) {
	s, disk := steeredOnDisk(t, 2)
	s.start()
	for round := range 4 * *testenv.SoakRounds {
		// The agent's own notes fit into the block that this gives them. Only a new checkpoint has the other file.
		s.in("echo > heard")
		s.send(api.DeliveryBegan, "do hold")
		s.send(api.DeliveryQueued, "do rm by-hand")
		written := s.in("head -c 9000 /dev/urandom > by-hand; cksum by-hand; touch ../go")
		held := s.lastTurn()

		disk.Fill(8)
		sent := disk.Try("tyba-sidecar send work second")
		s.in("mv ../go go; timeout 60 tyba-sidecar wait work --turn")
		if disk.Free(); !sent {
			s.Sh("tyba-sidecar send work second")
		}
		s.Sh("timeout 60 tyba-sidecar send work --wait last")
		testenv.Equal(t, fmt.Sprint("what it heard in round ", round), s.in("sed 's/: Note.*|/: /' heard"),
			"prompt: do hold\nprompt: do rm by-hand\nprompt: second\nprompt: last")
		if agent := s.settled(); agent.Queued != 0 || agent.Turns != held+3 {
			t.Fatalf("three turns after turn %d, the agent is %+v", held, agent)
		}
		s.Sh(`tyba-sidecar undo work --turn "$1"`, strconv.Itoa(held+1))
		testenv.Equal(t, "the file that the turn deleted", s.in("cksum by-hand"), written)
	}
}

func TestPromptsThatAreTakenBackOnAFullDiskAreNotLost(t *testing.T) {
	s, disk := steeredOnDisk(t, 3)
	s.start()
	s.send(api.DeliveryBegan, "do hold")
	for range 4 * *testenv.SoakRounds {
		s.send(api.DeliveryQueued, "never mind")
		disk.Fill(4)
		const cancel = `test "$(tyba-sidecar send work --cancel)" = "never mind"`
		cancelled := disk.Try(cancel)
		if disk.Free(); !cancelled {
			s.Sh(cancel)
		}
	}
}

func TestAQueueOnAFullDiskLandsNothingUncheckedAndBlamesNoSession(t *testing.T) {
	t.Parallel()
	u := steeringUser(t)
	u.Sh("echo ignored >> .gitignore;" + withSetup + "git add -A; git commit -qm setup")
	disk := u.MoveToDisk(4)
	u.Approve()
	u.Sh(`for name in a bad b; do tyba-sidecar new $name --no-agent; tyba-sidecar wait $name; ln -s "$(tyba-sidecar path $name)" ~/$name; done
		cd ~/bad; touch poison; git add poison; git commit -qm poison`)
	// Like many a test suite, the check does not say why it could not write.
	const queue = `tyba-sidecar merge a bad b --commit -m work --json --check 'test ! -e poison && { seq 5000 > ignored; } 2> /dev/null' || true`
	for round := range 4 * *testenv.SoakRounds {
		u.Sh(`echo "$1" > a.txt; for name in a b; do seq "$1" 3000 > ~/$name/$name; done`, fmt.Sprint(round))
		disk.Fill(90)
		stdout, stderr, _ := u.Try(queue)
		disk.Free()
		if landings := decodeLandings(t, stdout); len(landings) == 0 {
			testenv.Contains(t, strings.ToLower(stdout+stderr), testenv.NoRoom)
		} else {
			for _, landing := range landings {
				if !landing.Landed && landing.Name != "bad" {
					testenv.Contains(t, strings.ToLower(landing.Refusal.Message), testenv.NoRoom)
				}
			}
		}
		for row := range strings.Lines(u.Sh("tyba-sidecar list --status")) {
			if !strings.HasPrefix(row, "bad ") {
				testenv.Lacks(t, row, "check fails")
			}
		}
		testenv.Equal(t, "the checkout", u.Sh("git status --porcelain"), "M a.txt")
		stdout, stderr, _ = u.Try(queue)
		if got := u.Sh("head -qn1 a b a.txt || true; test ! -e poison"); got != fmt.Sprintf("%d\n%[1]d\n%[1]d", round) {
			t.Fatalf("with room again, the checkout has %q after:\n%s\n%s", got, stdout, stderr)
		}
	}
	u.Sh("git fsck --strict --no-dangling; test $(ls ~/tyba-worktrees/* | wc -l) = 3")
}

func decodeLandings(t *testing.T, printed string) (landings []api.Landing) {
	if strings.HasPrefix(printed, "[") {
		testenv.Must(t, json.Unmarshal([]byte(printed), &landings))
	}
	return landings
}
