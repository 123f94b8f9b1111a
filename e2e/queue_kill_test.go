package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

// queueKills is how many kills land inside a queue. TYBA_SOAK_KILLS asks for a longer soak.
func queueKills() int {
	kills, _ := strconv.Atoi(os.Getenv("TYBA_SOAK_KILLS"))
	return max(kills, 12)
}

func TestAKilledQueueLandsNothingUnchecked(t *testing.T) {
	t.Parallel()
	u := soakUser(t)
	u.Sh(withSetup + `echo true > .tyba/teardown.sh;` + approveAll + `
		for name in a bad b; do tyba-sidecar new $name --no-agent; tyba-sidecar wait $name; ln -s "$(tyba-sidecar path $name)" ~/$name; done
		cd ~/bad; touch poison; git add poison; git commit -qm poison`)
	const check = `test -e ignored && test ! -e poison && echo "passed $(git rev-parse HEAD)"`
	queue := request{
		args:   []string{"merge", "a", "bad", "b", "--check", check},
		method: "tyba/mergeQueue", params: editor.Object{"sessions": []string{"a", "bad", "b"}, "check": check},
	}
	random, span := rand.New(rand.NewPCG(20270101, 0)), testenv.Patience
	kills, landings := 0, 0
	for round := 0; kills < queueKills(); round++ {
		if round > 10*queueKills() {
			t.Fatalf("only %d of %d kills landed", kills, round)
		}
		before := u.Sh(`echo "$1" >> file3; git rev-parse main
			for name in a b; do (cd ~/$name; for n in $(seq 40); do echo "$1" > $name$n; done; git add -A; git commit -qm "$1"); done`, fmt.Sprint(round))
		if killWithin(&span, random, u, []victim{theCLI, itsGroup, theSidecar}[round%3], queue) {
			kills++
		}
		// A git that outlived the victim may be in the middle of the checkout.
		testenv.Eventually(t, "no landing is under way", func() bool {
			u.Sh("tyba-sidecar list")
			return len(matches(dataOf(u, "repos/*/landing-journal.json"))) == 0
		})
		testenv.Equal(t, "the checkout", u.Sh("git status --porcelain"), "M file3")
		passed := u.Sh("for name in a b; do tyba-sidecar logs $name --check; done")
		for commit := range strings.FieldsSeq(u.Sh(`git rev-list --first-parent "$1..main"`, before)) {
			landings++
			// A session's first merge is a fast-forward over all its commits, of which the last is the one that lands.
			if moved := u.Sh("git rev-list --walk-reflogs main"); strings.Contains(moved, commit) {
				testenv.Contains(t, passed, "passed "+commit)
			}
		}
	}
	t.Logf("%d kills landed inside a queue, and %d commits on the target", kills, landings)
	u.Sh(`tyba-sidecar merge a b --check "$1" || true; git merge-base --is-ancestor tyba/a main; git merge-base --is-ancestor tyba/b main; test ! -e poison`, check)
	audit(u)
	testenv.Equal(t, "the worktrees that are left", len(worktreesOf(u)), 3)
}
