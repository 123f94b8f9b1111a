package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"tyba-sidecar/internal/testenv"
)

var gitRounds = flag.Int("git.rounds", 3, "how many rounds the soaks of git run")

// committing makes $2 commits of a file each, and prints each one that git reports
// as made. A command that meets the other side's lock fails, as in any worktree.
const committing = `set +e
	for n in $(seq $2); do
		echo "$1$n" > "$1$n"
		git add "$1$n" 2>/dev/null && git -c core.abbrev=no commit -m "$1$n" 2>/dev/null | sed -n '1s/^\[.* \([0-9a-f]*\)\] .*/\1/p'
		sleep 0.0$((n % 7))
	done`

// checkNothingLost requires a branch to lead to each commit, the index to hold what
// each added, and the two sides to be the same and whole.
func checkNothingLost(t *testing.T, u *testenv.User, commits []string) {
	t.Helper()
	inside, notices, err := u.Try(`tyba-sidecar exec a -- sh -c "$1"`, findAdmin+describeGit)
	testenv.Must(t, err)
	testenv.Lacks(t, notices, "could not pass")
	outside := u.Sh(`cd "$(tyba-sidecar path a)"; set +e; ` + findAdmin + describeGit)
	shared := func(state string) string {
		var lines []string
		for line := range strings.Lines(state + "\n") {
			if !strings.HasPrefix(line, "refs/heads/tyba/a--") {
				lines = append(lines, line)
			}
		}
		return strings.Join(lines, "")
	}
	testenv.Equal(t, "the inside", shared(inside), shared(outside))
	kept := u.Sh(`git fsck --no-dangling; git log --branches --format='%H %s'`)
	for _, commit := range commits {
		_, rest, found := strings.Cut(kept, commit+" ")
		if file, _, _ := strings.Cut(rest, "\n"); !found || !strings.Contains(outside, "\t"+file+"\n") {
			t.Errorf("the commit %s or its file %q is lost", commit, file)
		}
	}
}

func TestBothSidesCommitAtOnce(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Commit()
	u.Sh("tyba-sidecar new a --no-agent")
	for round := range *gitRounds {
		agent := u.Command(testenv.Binary, "exec", "a", "--", "sh", "-c", committing, "sh", fmt.Sprintf("in%d-", round), "15")
		var agents bytes.Buffer
		agent.Stdout = &agents
		testenv.Must(t, agent.Start())
		users := u.Sh(`cd "$(tyba-sidecar path a)"; `+committing, fmt.Sprintf("out%d-", round), "15")
		testenv.Must(t, agent.Wait())
		commits := strings.Fields(agents.String() + " " + users)
		if len(commits) < 15 {
			t.Fatalf("only %d of 30 commits were made", len(commits))
		}
		checkNothingLost(t, u, commits)
	}
}

func TestAHostIsKilledWhileItCarriesGit(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Commit()
	u.Sh("tyba-sidecar new a --no-agent")
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2 * *gitRounds {
		script := "echo ready; " + committing
		agent := u.Command(testenv.Binary, "exec", "a", "--", "sh", "-c", script, "sh", fmt.Sprintf("in%d-", round), "1000")
		output, err := agent.StdoutPipe()
		testenv.Must(t, err)
		testenv.Must(t, agent.Start())
		_, err = output.Read(make([]byte, len("ready\n")))
		testenv.Must(t, err)
		time.AfterFunc(time.Duration(100+random.IntN(300))*time.Millisecond, func() { _ = agent.Process.Kill() })
		users := u.Sh(`cd "$(tyba-sidecar path a)"; `+committing, fmt.Sprintf("out%d-", round), "6")
		var agents bytes.Buffer
		_, err = agents.ReadFrom(output)
		testenv.Must(t, err)
		_ = agent.Wait()
		// The agent's own git dies with the sandbox, and may leave locks as any killed git does. Ours must go by themselves.
		u.Sh(`find ~/.local/share/tyba-sidecar/sessions/*/replica -name '*.lock' | while read -r lock; do
			grep -qx tyba-sidecar "$lock" || rm "$lock"; done`)
		checkNothingLost(t, u, strings.Fields(agents.String()+" "+users))
	}
}
