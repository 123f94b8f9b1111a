//go:build linux

package network

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
)

// user trusts the world's certificates, and has one session, named "work".
type user struct{ *testenv.User }

func newUser(t testing.TB) user {
	u := newcomer(t)
	u.Commit()
	u.tyba("new", "work", "--no-agent")
	return u
}

// newcomer has no session yet.
func newcomer(t testing.TB) user {
	u := user{testenv.NewUser(t)}
	for _, name := range []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "npm_config_cafile"} {
		u.Env = append(u.Env, name+"="+world.trustFile)
	}
	t.Cleanup(func() {
		if logged, _ := os.ReadFile(filepath.Join(u.Home, ".local/share/tyba-sidecar/errors.log")); len(logged) > 0 {
			t.Logf("the error log has:\n%s", logged)
		}
	})
	return u
}

func (u user) tyba(args ...string) string {
	u.T.Helper()
	return u.Sh(`tyba-sidecar "$@" 2>&1`, args...)
}

func (u user) settings(text string) { u.Write("../.config/tyba-sidecar/config.toml", text) }

// tryIn runs a shell command in a session, and returns all that it printed.
func (u user) tryIn(session, script string) (output string, succeeded bool) {
	output, _, err := u.Try(`timeout 120 tyba-sidecar exec "$1" -- sh -ec "$2" 2>&1`, session, script)
	return output, err == nil
}

// succeeds runs a command in "work", whose output must have each part.
func (u user) succeeds(script string, parts ...string) string {
	u.T.Helper()
	return u.check("work", script, true, parts)
}

func (u user) fails(script string, parts ...string) string {
	u.T.Helper()
	return u.check("work", script, false, parts)
}

func (u user) check(session, script string, want bool, parts []string) string {
	u.T.Helper()
	output, succeeded := u.tryIn(session, script)
	if succeeded != want {
		u.T.Errorf("%s: success is %v:\n%s", script, succeeded, output)
	}
	u.expect(output, parts...)
	return output
}

// expect checks that a text has each part, or lacks one that begins with "!".
func (u user) expect(text string, parts ...string) {
	u.T.Helper()
	for _, want := range parts {
		if part, absent := strings.CutPrefix(want, "!"); strings.Contains(text, part) == absent {
			u.T.Errorf("want %q in:\n%.3000s", want, text)
		}
	}
}

// verdicts is what `network list` says, with a line of HOST:PORT VERDICT for each request.
func (u user) verdicts(session ...string) (lines string) {
	u.T.Helper()
	for _, r := range testenv.JSON[[]api.NetworkRequest](u.User, "network list", session...) {
		lines += fmt.Sprintf("%s:%d %s\n", r.Host, r.Port, r.Verdict)
	}
	return lines
}

func (u user) session(name string) api.Session {
	u.T.Helper()
	sessions := testenv.JSON[[]api.Session](u.User, "list")
	return sessions[slices.IndexFunc(sessions, func(s api.Session) bool { return s.Name == name })]
}

// job is an exec that runs beside the test.
type job struct {
	*exec.Cmd
	log string
}

func (u user) background(session, script string) job {
	u.T.Helper()
	log, err := os.CreateTemp(u.Home, "job")
	testenv.Must(u.T, err)
	defer log.Close()
	cmd := u.Command(testenv.Binary, "exec", session, "--", "sh", "-ec", script)
	cmd.Stdout, cmd.Stderr = log, log
	testenv.Must(u.T, cmd.Start())
	u.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return job{cmd, log.Name()}
}

func (j job) output() string {
	content, _ := os.ReadFile(j.log)
	return string(content)
}

func (j job) await(t testing.TB, part string) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("the command printed:\n%s", j.output())
		}
	}()
	testenv.Eventually(t, "a command prints "+part, func() bool { return strings.Contains(j.output(), part) })
}

// dial is a command that prints what a server says, and fails if it says nothing.
func dial(host, port string) string { return "nc -d -w 20 " + host + " " + port + " | grep ." }

// serve is a command that answers every request with some words. It listens where node is told to.
func serve(where, words string) string {
	return `node -e 'require("http").createServer((_, r) => r.end("` + words + `")).listen(` + where + `, () => console.log("listening"))'`
}
