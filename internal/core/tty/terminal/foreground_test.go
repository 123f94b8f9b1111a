package terminal_test

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"tyba-sidecar/internal/core/text"
)

func execCommand(script string) string { return self() + " exec sh -c " + text.Quote(script) }

func TestWithoutATerminalStreamsAndSignalsPassStraight(t *testing.T) {
	t.Parallel()
	cmd := exec.Command(self(), "exec", "sh", "-c", `trap 'exit 9' TERM; cat; test -t 1 || echo piped >&2; sleep 60 & wait`)
	var stdout, stderr transcript
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("a\nb"), &stdout, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	waitFor(t, stderr.String, "piped")
	_, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()
	if code := cmd.ProcessState.ExitCode(); code != 9 || stdout.String() != "a\nb" {
		t.Errorf("got %d and %q", code, stdout.String())
	}
}

func TestAForegroundJobBehavesAsInAPlainTerminal(t *testing.T) {
	t.Parallel()
	for name, suffix := range map[string]string{"alone": "", "in a pipeline": " | cat"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPane(t, 24, 80)
			settings := p.settings()
			own := strings.TrimSpace(p.tmux("display", "-p", "#{pane_tty}"))
			p.enter(execCommand(`test "$(tty)" != `+own+` && echo "own $(stty size)"; cat
				stty -echo; printf "secret$?:" >&2; read x; stty echo; echo "${#x} long"
				trap 'stty size' WINCH; echo "trap=$?"; read x; trap - WINCH; exec sed -u s/^/got-/`) + suffix)
			p.expect("own 24 80")
			p.enter("lin\x7fne")
			p.expect("own 24 80\nline\nline\n")
			p.press("C-d")
			p.expect("secret0:")
			p.enter("hidden")
			p.expect("secret0:6 long\ntrap=0")
			p.resize(30, 90)
			p.expect("30 90")

			p.press("C-z")
			p.expect("Stopped")
			p.awaitPrompt()
			p.enter("fg >/dev/null; echo status=$?")
			waitFor(t, func() string { return p.tmux("display", "-p", "#{pane_current_command}") }, "terminal")
			p.enter("more")
			p.expect("got-more")
			p.press("C-c")
			p.awaitPrompt()
			if suffix == "" {
				p.expect("status=130")
			}
			if got := p.settings(); got != settings {
				t.Errorf("settings are %s, were %s", got, settings)
			}
		})
	}
}

func TestAPagerKeepsItsKeys(t *testing.T) {
	t.Parallel()
	p := newPane(t, 24, 80)
	p.enter(execCommand(`echo "up$?" >&2; while test ! -e over; do sleep 0.1; done`) +
		` | sh -c 'exec </dev/tty; stty -icanon -echo; echo "paging$?"; sleep 1; echo "read $(head -c 3)"; stty sane; touch over'`)
	p.expect("up0")
	p.expect("paging0")
	p.press("j", "k", "q")
	p.expect("read jkq")
	p.awaitPrompt()
}

func TestABackgroundJobLeavesTheTerminalToTheShell(t *testing.T) {
	t.Parallel()
	p := newPane(t, 24, 80)
	p.enter(execCommand(`echo "up$?"; read x; echo "got $x"`) + " &")
	p.expect("up0")
	p.enter("echo $((6*7)); jobs")
	p.expect("42\n[1]+  Running")
	p.enter("fg")
	waitFor(t, func() string { return p.tmux("display", "-p", "#{pane_current_command}") }, "terminal")
	p.enter("this")
	p.expect("got this")
}
