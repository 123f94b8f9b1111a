//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// burst is the times of five trials with no pause between them.
type burst []time.Duration

func (u user) burst(prefix string, do trial) (times burst) {
	u.quiet()
	for n := range 5 {
		times = append(times, do(fmt.Sprint(prefix, n)))
	}
	return times
}

func (b burst) total() (sum time.Duration) {
	for _, took := range b {
		sum += took
	}
	return sum
}

func (b burst) median() time.Duration { return slices.Sorted(slices.Values(b))[len(b)/2] }

func (u user) plainWorktree(name string) time.Duration {
	return u.time("git", "worktree", "add", "-q", filepath.Join(u.Home, name))
}

func TestBursts(t *testing.T) {
	u := withGoSource(t)
	create := func(name string) time.Duration { return u.tyba("new", name, "--no-agent") }
	plain := u.burst("plain", u.plainWorktree)
	first := u.burst("first", create)
	compare("The slowest `new` of a first burst of five", slices.Max(first), "the slowest `git worktree add` of five", slices.Max(plain))
	compare("The median `new` of that burst", first.median(), "the median of those", plain.median())
	u.advance()
	compare("Five `new` in a row, after one earlier burst", u.burst("second", create).total(), "five `git worktree add`", plain.total())
	u.settings("[spare]\ncount = 0\n") // A refill would slow the next benchmark.
	u.quiet()
}

func TestBurstsFromInit(t *testing.T) {
	u := withFiles(t, 100)
	packages := u.withNpmProject()
	u.Commit()
	u.tyba("init", "--write")
	u.Approve()
	setUp := func(name string) time.Duration { return u.tyba("new", name, "--no-agent") + u.tyba("wait", name) }
	u.Sh("npm ci; for n in 1 2 3 4 5; do tyba-sidecar new first$n --no-agent; done; for n in 1 2 3 4 5; do tyba-sidecar wait first$n; done")
	u.advance()
	ours := u.burst("second", setUp)
	u.settings("[spare]\ncount = 0\n")
	if ahead := strings.Count(u.Sh("tyba-sidecar list --json"), `"ahead": true`); ahead != len(ours) {
		t.Errorf("%d sessions were set up ahead", ahead)
	}
	plain := u.burst("plain", func(name string) time.Duration {
		return u.plainWorktree(name) + u.time("sh", "-ec", `cd "$0"; npm ci`, filepath.Join(u.Home, name))
	})
	compare("Five set-up sessions of "+packages+" npm packages from `init`, after one earlier burst", ours.total(), "git and `npm ci`, five times", plain.total())
}
