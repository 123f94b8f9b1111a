package e2e

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	"tyba-sidecar/internal/testenv"
)

// The same keys have the same effect on a plain command and on a sandboxed one.
func TestSandboxBehavesAsAPlainTerminal(t *testing.T) {
	for name, prefix := range map[string]string{"plain": "", "sandboxed": "tyba-sidecar exec one -- "} {
		t.Run(name, func(t *testing.T) {
			d := newDeveloper(t)
			d.Write("job.py", `import os, signal, time
signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"columns %d\n" % os.get_terminal_size().columns))
print("job asks")
print("job read", input())
while True: time.sleep(1)
`)
			d.succeeds("one", "true")
			shell := d.Command("bash", "--norc", "-i")
			terminal, err := pty.StartWithSize(shell, &pty.Winsize{Rows: 24, Cols: 80})
			if err != nil {
				t.Fatal(err)
			}
			defer func() {
				_ = shell.Process.Kill()
				_ = shell.Wait()
				terminal.Close()
			}()
			screen, err := os.Create(d.Home + "/screen")
			if err != nil {
				t.Fatal(err)
			}
			defer screen.Close()
			go func() { _, _ = io.Copy(screen, terminal) }()
			seen := 0
			press := func(keys, want string) {
				t.Helper()
				_, _ = terminal.WriteString(keys) // a failure shows as a missing answer
				testenv.Eventually(t, "the terminal shows "+want, func() bool {
					shown, _ := os.ReadFile(screen.Name())
					before, _, found := strings.Cut(string(shown[seen:]), want)
					if found {
						seen += len(before) + len(want)
					}
					return found
				})
			}
			press("PS1='status $? '\n", "status 0")
			press(prefix+"sh -c 'exit 7'\n", "status 7")
			press(prefix+"python3 job.py\n", "job asks")
			press("\x1a", "status 148")
			press("fg\n", "job.py")
			press("hello\n", "job read hello")
			_ = pty.Setsize(terminal, &pty.Winsize{Rows: 30, Cols: 123}) // likewise
			press("", "columns 123")
			press("\x03", "status 130")
		})
	}
}
