//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

// turnTaker ends a turn for each line that is written to its pipe, after running that line.
const turnTaker = `report() { printf '\033]7501;state=%s\033\\' "$1"; }
mkfifo orders.pipe; exec 3<> orders.pipe
while report working; read -r order <&3; do eval "$order"; report done; read -r _ <&3; done`

// turns drives a session's agent, and times how soon the editor hears what is wanted after a turn's end.
func (u user) turns(e *editor.Editor, name string) func(order string, wanted func(api.Session) bool) time.Duration {
	u.tyba("start", name, "--detach", "--", "sh", "-c", turnTaker)
	pipe := filepath.Join(u.path(name), "orders.pipe")
	await := func(wanted func(api.Session) bool) {
		editor.Await(e, "tyba/sessionChanged", func(s api.Session) bool { return s.Name == name && wanted(s) })
	}
	return func(order string, wanted func(api.Session) bool) time.Duration {
		await(func(s api.Session) bool { return s.Agent.Turn == api.TurnWorking })
		time.Sleep(time.Second) // A real turn is not over before its checkpoint is.
		took := timed(func() {
			testenv.Must(u.T, os.WriteFile(pipe, []byte(order+"\n"), 0))
			await(wanted)
		})
		time.Sleep(200 * time.Millisecond)
		testenv.Must(u.T, os.WriteFile(pipe, []byte("\n"), 0))
		return took
	}
}

func TestEditorWithManySessions(t *testing.T) {
	u := withFiles(t, 100)
	u.settings("spare.count = 0\n")
	u.Sh("for n in $(seq 200); do tyba-sidecar new s$n --no-agent; done")
	u.quiet()
	e, server := u.editor()
	call(e, "listSessions", editor.Object{"status": true})
	idle("An editor's server that follows the status of 200 idle sessions", server.Pid)

	turn := u.turns(e, "s1")
	took := medians(7, func(string) time.Duration {
		return turn("true", func(s api.Session) bool { return s.Agent.Turn == api.TurnDone })
	})
	figure("From an agent's report of its state to the editor, among 200 sessions", "%s", ms(took[0]))
}

func TestEditorHearsOfAConflict(t *testing.T) {
	u := withFiles(t, 15_000)
	u.settings("spare.count = 0\n")
	u.Sh("for n in $(seq 5); do tyba-sidecar new s$n --no-agent; done")
	u.Sh(`for n in $(seq 5); do echo theirs > "$1/clash$n"; done`, u.path("s2"))
	u.quiet()
	e, _ := u.editor()
	call(e, "listSessions", editor.Object{"status": true})
	turn, clashes := u.turns(e, "s1"), 0
	took := medians(5, func(string) time.Duration {
		clashes++
		return turn(fmt.Sprint("echo ours > clash", clashes), func(s api.Session) bool {
			return s.Status != nil && len(s.Status.ConflictFiles["s2"]) == clashes
		})
	})
	figure("From a turn's end to its new conflict in the editor, 5 sessions of 15,000 files", "%s", ms(took[0]))
}
