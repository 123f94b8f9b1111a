//go:build twins

package twins

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tyba-sidecar/internal/testenv"
)

// user has a loopback index for every kind of package, and the programs that a test asks for.
type user struct {
	*testenv.User
	index    string // its address; it serves ~/index
	worktree string // the session's
}

// fromNpm says where npm puts the programs that come from it.
var fromNpm = map[string]string{
	"pnpm":     "@pnpm/exe.linux-*/pnpm",
	"pnpm10":   "pnpm10/bin/pnpm.cjs",
	"yarn":     "@yarnpkg/cli-dist/bin/yarn.js",
	"bun":      "@oven/bun-linux-*/bin/bun",
	"corepack": "corepack/dist/corepack.js",
}

func installed(t testing.TB, pattern string) string {
	found, _ := filepath.Glob("node_modules/" + pattern)
	if len(found) == 0 {
		t.Fatalf("%s is not installed: run `npm ci` in e2e/twins", pattern)
	}
	path, err := filepath.Abs(found[0])
	testenv.Must(t, err)
	return path
}

func newUser(t *testing.T, programs ...string) *user {
	t.Parallel()
	u := &user{User: testenv.NewUser(t)}
	server := httptest.NewServer(http.FileServer(http.Dir(u.Home + "/index")))
	t.Cleanup(server.Close)
	u.index = server.URL
	u.Env = append(u.Env, "SHELL=/bin/bash")
	u.write(".profile", "PATH=~/.local/bin:/usr/bin:/bin\n. ~/.bashrc\n")
	u.write(".bashrc", "")
	u.write(".config/tyba-sidecar/config.toml", fmt.Sprintf("network.allow = ['localhost:%d']\n", server.Listener.Addr().(*net.TCPAddr).Port))
	for _, name := range programs {
		path, err := exec.LookPath(name)
		if pattern, ok := fromNpm[name]; ok {
			path, err = installed(t, pattern), nil
		}
		testenv.Must(t, err)
		u.Sh(`mkdir -p ~/.local/bin; ln -s "$(readlink -f "$1")" ~/.local/bin/"$2"`, path, name)
	}
	return u
}

// write makes a file under HOME. $INDEX in it stands for the index's address.
func (u *user) write(name, content string) {
	u.Write("../"+name, strings.ReplaceAll(content, "$INDEX", u.index))
}

// shell runs a script as the user would, after changing to a folder in their own shell.
func (u *user) shell(dir, script string) string {
	u.T.Helper()
	return u.Sh(`bash -lic 'cd "$1" && eval "${PROMPT_COMMAND[*]}" && sh -ec "$2"' bash "$1" "$2"`, dir, script)
}

// inside runs a script in a session.
func (u *user) inside(session, script string) string {
	u.T.Helper()
	return u.Sh(`tyba-sidecar exec "$1" -- sh -ec "$2"`, session, script)
}

// setUp makes a session with a setup script, and returns its worktree.
func (u *user) setUp(session, script string) string {
	u.T.Helper()
	u.Sh(`tyba-sidecar repo update --setup-script "$2"; tyba-sidecar new "$1" --no-agent
		tyba-sidecar wait "$1" || { tyba-sidecar logs "$1" >&2; exit 1; }`, session, script)
	return u.Sh(`tyba-sidecar path "$1"`, session)
}

// twins commits the project, and runs setup and then check in a session and in a
// plain worktree. The check must give want in both, and also from the user's own
// shell in the session's worktree. The session goes first, with cold caches.
func (u *user) twins(setup, check, want string) {
	u.T.Helper()
	u.Commit()
	u.worktree = u.setUp("twin", setup)
	testenv.Equal(u.T, "in the session", u.inside("twin", check), want)
	testenv.Equal(u.T, "outside, in the session's worktree", u.shell(u.worktree, check), want)
	testenv.Equal(u.T, "in a plain worktree", u.plain(setup, check), want)
}

// plain runs setup and then check in a new plain worktree.
func (u *user) plain(setup, check string) string {
	u.T.Helper()
	dir := u.Home + "/plain-" + rand.Text()
	u.Sh(`git worktree add -q --detach "$1"`, dir)
	u.shell(dir, setup)
	return u.shell(dir, check)
}
