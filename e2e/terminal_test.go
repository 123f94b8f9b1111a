package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
)

// window is a real terminal of a user's, with bash at its prompt.
type window struct {
	*testenv.User
	socket string
}

func newWindow(t *testing.T) window {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Commit()
	return openWindow(u)
}

func openWindow(u *testenv.User) window {
	dir, err := os.MkdirTemp(testenv.Scratch, "tmux")
	if err != nil {
		u.T.Fatal(err)
	}
	w := window{u, filepath.Join(dir, "socket")}
	w.tmux("-u", "-f", os.DevNull, "new-session", "-d", "-x", "140", "-y", "40", "env", "PS1=[$?]>", "bash", "--norc")
	u.T.Cleanup(func() { w.tmux("kill-server") })
	w.prompts("0")
	return w
}

func (w window) tmux(args ...string) string {
	w.T.Helper()
	return w.Sh(`tmux -S "$@"`, append([]string{w.socket}, args...)...)
}

func (w window) press(keys ...string) {
	w.T.Helper()
	w.tmux(append([]string{"send-keys"}, keys...)...)
}

// enter types a line.
func (w window) enter(line string) { w.T.Helper(); w.press("-l", line+"\r") }

// shows waits until the screen matches a pattern.
func (w window) shows(pattern string) {
	w.T.Helper()
	want := regexp.MustCompile("(?m)" + pattern)
	for deadline := time.Now().Add(testenv.Patience); ; time.Sleep(25 * time.Millisecond) {
		if screen := w.tmux("capture-pane", "-pJ"); want.MatchString(screen) {
			return
		} else if time.Now().After(deadline) {
			w.T.Fatalf("no %q on the screen:\n%s", pattern, screen)
		}
	}
}

// prompts waits for the shell's prompt after a command that ended with status.
func (w window) prompts(status string) { w.T.Helper(); w.shows(`\[` + status + `\]>\z`) }

func (w window) answer(question, answer string) {
	w.T.Helper()
	w.shows(question + `.*[\]:]\z`)
	w.enter(answer)
}

func (w window) session() api.Session { return testenv.JSON[[]api.Session](w.User, "list")[0] }

func TestApproveAsksAboutTheTextThatItShowed(t *testing.T) {
	w := newWindow(t)
	w.Write(".tyba/setup.sh", "echo first\n")
	w.enter("tyba-sidecar approve")
	w.shows("^│ echo first$")
	w.Write(".tyba/setup.sh", "echo second\n")
	w.answer("Approve", "y")
	w.shows(`has changed since it was shown(.*\n)+│ echo second$`)
	w.answer("Approve", "")
	w.shows("new, not approved, uncommitted\n" + `\[1\]>\z`)

	w.enter("tyba-sidecar approve")
	w.answer("Approve", "y")
	w.prompts("0")
	if file := testenv.JSON[api.Review](w.User, "review").Files[0]; file.State != api.FileApproved || file.FullAccess {
		t.Errorf("file = %+v, want it approved in the sandbox", file)
	}
}

func TestNewAsksThenShowsSetupThenStartsTheAgent(t *testing.T) {
	w := newWindow(t)
	w.Write(".env", "KEY=hunter2-key\n")
	w.Write(".tyba/setup.sh", `cp "$REPO_DIR/.env" .; cat .env; until [ -e go ]; do sleep 0.05; done`)
	w.enter(`tyba-sidecar new -- sh -c 'echo "agent has $KEY"; exit 3'`)
	w.answer("Approve", "y")
	w.shows(`^KEY=\*\*\*$`)
	w.Sh(`touch "$1/go"`, w.session().Path)
	w.shows("^agent has hunter2-key$")
	w.prompts("3")
	if found, _, _ := w.Try(`grep -rl "agent has hunter2" ~/.local/share`); found != "" {
		t.Errorf("the secret that the terminal showed is in %s", found)
	}
	testenv.Contains(t, w.Sh("tyba-sidecar peek "+w.session().Name), "agent has ***")
}

func TestEnterStartsTheAgentBeforeSetupEnds(t *testing.T) {
	w := newWindow(t)
	w.Sh(`tyba-sidecar repo update --setup-script 'echo installing; sleep 600'`)
	w.enter("tyba-sidecar new s -- echo too early")
	w.shows("^installing$")
	w.press("C-c")
	w.prompts("143")

	w.enter("clear")
	w.prompts("0")
	w.enter("tyba-sidecar start s -- echo early")
	w.shows("^installing$")
	w.press("Enter")
	w.shows("^early$")
	w.prompts("0")
	if setup := w.session().Setup; setup.State != api.SetupRunning {
		t.Errorf("setup = %+v, want it to go on", setup)
	}
}

func TestAnAgentStartsBelowTheEndOfAFailedSetup(t *testing.T) {
	w := newWindow(t)
	w.Sh(`tyba-sidecar repo update --setup-script 'echo no network; false'; tyba-sidecar new s --no-agent; ! tyba-sidecar wait s`)
	w.enter("tyba-sidecar start s -- echo ready")
	w.shows(`^no network\n.*setup failed, so the worktree may be incomplete\n.*logs s.*\n.*setup s.*\n.*review --session s.*\nready$`)
}

func TestFullAccessIsAskedForAgainAfterAnAgent(t *testing.T) {
	w := newWindow(t)
	w.Write(".tyba/setup.sh", "echo outside >> ~/reached\n")
	w.enter("tyba-sidecar new s -- true")
	w.answer("Approve", "full")
	w.prompts("0")
	for _, reply := range []struct{ answer, status string }{{"n", "1"}, {"y", "0"}} {
		w.enter("tyba-sidecar setup s")
		w.answer("an agent may have changed", reply.answer)
		w.prompts(reply.status)
	}
	if got := w.Sh("cat ~/reached"); got != "outside\noutside" {
		t.Errorf("the script wrote %q, want two runs", got)
	}
}

func TestNeovimSurvivesDetachingAndAClosedTerminal(t *testing.T) {
	w := newWindow(t)
	w.Write("../.profile", "PATH="+filepath.Dir(w.Sh("command -v nvim"))+":$PATH\n")
	w.enter("settings=$(stty -g); tyba-sidecar new s -- nvim --clean notes.lua")
	w.shows(`^notes\.lua`)
	w.enter("ilocal greeting = 'olá 世界'")
	w.shows(`^notes\.lua \[\+\] +2,1`)
	picture := func(w window) string {
		return w.tmux("capture-pane", "-pe") + w.tmux("display", "-p", "#{cursor_x},#{cursor_y} #{alternate_on} #{mouse_any_flag} #{keypad_cursor_flag}")
	}
	before := picture(w)

	w.press(`C-\`)
	w.shows(`detached.*\n\[0\]>\z`)
	w.enter(`test "$settings" = "$(stty -g)" && echo "modes $(tmux display -p '#{alternate_on}#{mouse_any_flag}#{cursor_flag}')"`)
	w.shows("^modes 001$")

	other := openWindow(w.User)
	for _, each := range []window{w, other} {
		each.enter("tyba-sidecar attach s")
		testenv.Eventually(t, "the screen is as it was:\n"+before, func() bool { return picture(each) == before })
	}
	w.tmux("respawn-pane", "-k", "sh")
	other.enter("return greeting\x0f:wq")
	other.prompts("0")
	if got := w.Sh(`cat "$1/notes.lua"`, w.session().Path); !strings.HasSuffix(got, "世界'\nreturn greeting") {
		t.Errorf("Neovim saved %q", got)
	}
}

func TestACommandFeelsTheUsersTerminal(t *testing.T) {
	const program = `trap 'stty size' WINCH; trap 'echo interrupted; exit 7' INT; trap 'echo continued' CONT
stty size; while :; do read -rt 0.1; done`
	for _, command := range []string{"exec", "start"} {
		t.Run(command, func(t *testing.T) {
			w := newWindow(t)
			w.Write("program", program)
			w.Commit()
			w.Sh("tyba-sidecar new s --no-agent")
			w.enter("tyba-sidecar " + command + " s -- bash program")
			w.shows("^40 140$")
			w.tmux("resize-window", "-x", "100", "-y", "30")
			w.shows("^30 100$")
			w.press("C-z")
			w.shows(`Stopped.*\n\[148\]>\z`)
			w.enter("fg")
			w.shows("continued$")
			w.press("C-c")
			w.shows("interrupted$")
			w.prompts("7")
		})
	}
}

func TestStoppingAnExecGivesTheTerminalBack(t *testing.T) {
	w := newWindow(t)
	w.Sh("tyba-sidecar new s --no-agent")
	w.enter("tyba-sidecar exec s -- env PS1=inside: bash --norc")
	w.shows(`^inside:\z`)
	w.Sh("tyba-sidecar stop s")
	w.prompts("129")
}

func TestABellAsksForAttentionUntilAKeyIsTyped(t *testing.T) {
	w := newWindow(t)
	w.Sh(`tyba-sidecar new s -- sh -c 'printf "May I?\a"; cat'`)
	testenv.Eventually(t, "the list says so", func() bool { return strings.Contains(w.Sh("tyba-sidecar list"), "NEEDS ATTENTION") })
	w.enter("tyba-sidecar resume s")
	w.shows(`^May I\?`)
	w.enter("yes")
	testenv.Eventually(t, "the agent is idle", func() bool { return w.session().Agent.Activity == api.Idle })
}
