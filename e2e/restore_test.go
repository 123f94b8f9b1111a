package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/testenv"
)

// A piece of work is a shell command, with a file's name as $1 and a number as $2.
// Git refuses some in some states, as it would a user's.
var piecesOfWork = []string{
	`mkdir -p "$(dirname "$1")"; printf "text $2\r\n\000\377" >> "$1"`,
	`mkdir -p "$(dirname "$1")"; echo "staged $2" > "$1"; git add -f "$1"; echo edited >> "$1"`,
	`mkdir -p "$(dirname "$1")"; echo "committed $2" >> "$1"; git add -A; git commit -m "$2"`,
	`echo "stashed $2" >> tracked; git stash -u`,
	`rm "$1"`, `chmod +x "$1"`, `ln -sf "nowhere $2" "$1"`, `git update-index --assume-unchanged "$1"`,
	`git commit -a --amend -m "amended $2"`, `git reset --soft HEAD^`, `git stash pop`, `git gc --prune=now`,
	`git checkout -b "side/$2"`, `git checkout --detach`, `git checkout tyba/a`, `git merge --no-edit main`,
}

const (
	outside = `cd "$(tyba-sidecar path a)"; sh -ec "$@"`
	inside  = `tyba-sidecar exec a -- sh -ec "$@"`

	// All that git holds for the worktree, with every byte of content.
	gitState = `git rev-parse --symbolic-full-name HEAD; git ls-files -v --stage; git diff --cached --binary
		git log -p --binary HEAD --branches=side $(git stash list --format=%H) "$@"; git fsck --no-dangling`
	fileState = `find . ! -name .git \( -type d -exec ls -d {} + -o -type l -exec readlink {} + -o -type f -exec cksum {} + \) | sort
		find . -type f -perm -u+x | sort`
)

func newSession(t *testing.T) *testenv.User {
	u := testenv.NewUser(t)
	u.Write("tracked", "tracked\n")
	u.Write("dir/ç d", "never touched, perhaps\n")
	u.Commit()
	u.Sh(`tyba-sidecar new a --no-agent; echo main >> tracked; git commit -qam main`)
	return u
}

func sessionState(u *testenv.User, commits map[string][]string) string {
	u.T.Helper()
	state := ""
	for _, side := range []string{inside, outside} {
		state += u.Sh(side, append([]string{gitState, "sh"}, commits[side]...)...)
	}
	return state + u.Sh(outside, fileState)
}

func awaitSlimming(u *testenv.User) {
	testenv.Eventually(u.T, "the trash is slimmed", func() bool {
		_, _, err := u.Try(`grep -q slimmed ~/.local/share/tyba-sidecar/repos/*/records/*`)
		return err == nil
	})
}

func TestRestoreBringsEveryByteBack(t *testing.T) {
	t.Parallel()
	testenv.Check(t, 10, func(rt *rapid.T) {
		u := newSession(t)
		commits := map[string][]string{} // that each side has had checked out
		for n := range rapid.IntRange(6, 16).Draw(rt, "pieces") {
			side := rapid.SampledFrom([]string{inside, outside}).Draw(rt, "side")
			work := rapid.SampledFrom(piecesOfWork).Draw(rt, "work")
			file := rapid.SampledFrom([]string{"tracked", "dir/ç d", "new/file", ".env"}).Draw(rt, "file")
			head, notices, err := u.Try(side, "("+work+") > /dev/null 2>&1 || true; git rev-parse HEAD", "sh", file, fmt.Sprint(n))
			if err != nil || strings.Contains(notices, "could not pass") {
				rt.Fatalf("%v: %s", err, notices)
			}
			commits[side] = append(commits[side], head)
		}
		before := sessionState(u, commits)
		u.Sh(`tyba-sidecar remove a --force`)
		awaitSlimming(u)
		u.Sh(`git gc -q --prune=now; tyba-sidecar restore a; git gc -q --prune=now`)
		if after := sessionState(u, commits); after != before {
			rt.Fatalf("before:\n%s\nafter:\n%s", before, after)
		}
	})
}

// killingGit kills its caller at the call that $KILL_AT numbers, and then does its work.
const killingGit = `#!/bin/sh
if [ -n "$KILL_AT" ]; then
	echo >> ~/calls
	[ "$(wc -l < ~/calls)" -ge "$KILL_AT" ] && mkdir ~/killed 2> /dev/null && kill -KILL "$(cat ~/victim)"
fi
PATH=${PATH#*:} exec git "$@"
`

func TestKillAtAnyGitCallLosesNothing(t *testing.T) {
	t.Parallel()
	u := newSession(t)
	u.Sh(`chmod +x "$1"`, u.Write("../killing/git", killingGit))
	u.Sh(inside, `git checkout -qb side/x; echo work > file; git add file; git commit -qm work; git checkout -q -
		echo stashed > tracked; git stash; echo notes > notes`)
	before := sessionState(u, nil)

	// The shell becomes the product, so $$ is the id of the process to kill.
	killAt := func(call int, command string) (killed bool) {
		_, stderr, err := u.Try(`rm -rf ~/calls ~/killed; echo $$ > ~/victim; KILL_AT=$1 PATH=~/killing:$PATH exec tyba-sidecar `+command, fmt.Sprint(call))
		if err != nil && !strings.Contains(err.Error(), "killed") {
			t.Fatalf("%s: %v\n%s", command, err, stderr)
		}
		return err != nil
	}
	awaitRecovery := func() {
		testenv.Eventually(t, "a later command has settled the session", func() bool {
			return u.Sh(`tyba-sidecar list >&2; ls ~/.local/share/tyba-sidecar/repos/*/pending`) == ""
		})
	}
	const restoreIfRemoved = `tyba-sidecar path a || tyba-sidecar restore a`
	for call, killed := 1, true; killed; call++ {
		killed = killAt(call, "remove a --force")
		awaitRecovery()
		u.Sh(`git gc -q --prune=now; ` + restoreIfRemoved + `; tyba-sidecar remove a --force`)
		killed = killAt(call, "restore a") || killed
		awaitRecovery()
		u.Sh(restoreIfRemoved)
		if after := sessionState(u, nil); after != before {
			t.Fatalf("killed at call %d, before:\n%s\nafter:\n%s", call, before, after)
		}
	}
}
