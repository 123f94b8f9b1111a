//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
)

// byHand makes a commit of each session's work, and merges each pair.
const byHand = `for path; do commits="$commits $(git -C "$path" stash create)"; done
set -- $commits
for one; do shift; for other; do git merge-tree --write-tree $one $other > /dev/null || true; done; done`

func TestConflicts(t *testing.T) {
	const sessions = 20
	u := withFiles(t, 15_000)
	u.settings("spare.count = 0\n")
	var paths []string
	for i := range sessions {
		u.tyba("new", fmt.Sprint("s", i), "--no-agent")
		paths = append(paths, u.path(fmt.Sprint("s", i)))
		u.Sh(`cd "$1"; for n in 0 1 2 3 4; do echo edit >> "src/1/$2/$((1000 + 20 * $2 + n)).txt"; done`, paths[i], fmt.Sprint(i))
	}
	// Git reads again every file that is as new as its index, on both sides, until that has been written once more.
	time.Sleep(time.Second)
	u.Sh(`for path; do git -C "$path" status --short; done`, paths...)
	u.quiet()
	overlap := func(count int) {
		for i := range count {
			u.Sh(`echo "$1" > "$1/src/0/0/$2.txt"`, paths[i], fmt.Sprint(i/2))
		}
		testenv.Equal(t, "the conflicts", len(testenv.JSON[[]api.Conflict](u.User, "conflicts")), count/2)
	}
	ours := func(string) time.Duration { return u.tyba("conflicts") }
	apart := medians(3, ours)[0]
	overlap(4)
	times := medians(5, ours, func(string) time.Duration { return u.time(append([]string{"sh", "-ec", byHand, "sh"}, paths...)...) })
	compare("`conflicts`, 20 sessions of 15,000 files, 4 in conflict", times[0], "`git stash create` in each, `git merge-tree` on each pair", times[1])

	overlap(sessions)
	figure("`conflicts` on those 20, when none overlaps and when all do", "%s and %s", ms(apart), ms(medians(3, ours)[0]))
}
