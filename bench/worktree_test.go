//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"tyba-sidecar/internal/testenv/editor"
)

func (u user) gitAdd(name string) time.Duration {
	u.quiet()
	return u.time("git", "worktree", "add", "-q", filepath.Join(u.Home, name))
}

func (u user) newSession(name string) time.Duration {
	u.quiet()
	u.advance()
	return u.tyba("new", name, "--no-agent")
}

func TestLargeRepository(t *testing.T) {
	u := withGoSource(t)
	files := u.Sh("git ls-files | wc -l")
	u.settings("[spare]\ncount = 0\n")
	cold := medians(5, u.newSession, u.gitAdd)
	compare("`new`, "+files+" files, no spare", cold[0], "`git worktree add`", cold[1])

	u.settings("[spare]\ncount = 1\n") // The sessions above would count as a burst.
	figure("Building a spare", "%s, %d MB of disk", ms(u.tyba("warm")), diskUse(u.data("repos/*/spares")))
	e, _ := u.editor()
	warm := medians(7,
		func(name string) time.Duration { return u.newSession("w" + name) },
		func(name string) time.Duration { return u.gitAdd("w" + name) },
		func(name string) time.Duration {
			u.quiet()
			u.advance()
			return call(e, "createSession", editor.Object{"name": "w" + name})
		})
	compare("`new`, the base a commit past the spare", warm[0], "`git worktree add`", warm[1])
	compare("`tyba/createSession`, the same", warm[2], "`git worktree add`", warm[1])

	u.settings("[spare]\ncount = 0\n")
	u.Sh("for n in 1 2 3 4 5; do tyba-sidecar new burst --no-agent; done")
	u.tyba("new", "twentieth", "--no-agent")
	u.tyba("remove", "twentieth")
	for len(u.worktrees()) > 20 {
		u.tyba("remove", u.Sh("tyba-sidecar list | awk '/^burst/ { name = $1 } END { print name }'"))
	}
	u.quiet()
	loop := append([]string{"sh", "-ec", `for dir; do git -C "$dir" status --porcelain; done`, "sh"}, u.worktrees()...)
	status := medians(5, func(string) time.Duration { return u.time(loop...) }, func(string) time.Duration { return u.tyba("list", "--status") })
	compare(fmt.Sprintf("`list --status`, %d such worktrees", len(loop)-4), status[1], "a loop of `git status`", status[0])

	removal := medians(7,
		func(name string) time.Duration { u.quiet(); return u.tyba("remove", "w"+name) },
		func(name string) time.Duration {
			u.quiet()
			return u.time("git", "worktree", "remove", filepath.Join(u.Home, "w"+name))
		},
		func(name string) time.Duration {
			u.quiet()
			return call(e, "removeSession", editor.Object{"session": "w" + name})
		})
	compare("`remove`, "+files+" files", removal[0], "`git worktree remove`", removal[1])
	compare("`tyba/removeSession`, the same", removal[2], "`git worktree remove`", removal[1])
	u.quiet()
}

func TestSmallRepository(t *testing.T) {
	u := withFiles(t, 100)
	small := medians(25, u.newSession, u.gitAdd)
	compare("`new`, 100 files", small[0], "`git worktree add`", small[1])

	u = withFiles(t, 100)
	u.Sh("for n in $(seq 50); do tyba-sidecar new --no-agent; done")
	list := medians(101, func(string) time.Duration { return u.tyba("list") }, func(string) time.Duration { return u.time("git", "worktree", "list") })
	compare("`list`, 50 sessions", list[0], "`git worktree list`", list[1])
}
