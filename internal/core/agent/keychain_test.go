package agent

import (
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/testenv"
)

// fakeSecurity keeps each item in a file named ACCOUNT/SERVICE beside itself.
// As in the real one, a backslash escapes within single quotes too.
const fakeSecurity = `#!/bin/sh
cd "${0%/*}"
echo "$*" >> argv
[ -e locked ] && exit 36
case $1 in
find-generic-password) cat "$3/$5" || exit 44; echo ;;
-i) IFS="'" read verb account _ service _ secret _
	[ "$verb" = "add-generic-password -U -a " ] && printf %s "$secret" > new && mv new "$account/$service" ;;
esac
`

const usualItem = "/me/Claude Code-credentials"

// useKeychain returns the folder of a fake one, and a session of its user.
func useKeychain(t *testing.T) (string, Request) {
	dir, had, program := t.TempDir(), hasKeychain, security
	t.Cleanup(func() { hasKeychain, security = had, program })
	hasKeychain, security = true, dir+"/security"
	write(t, security, fakeSecurity)
	t.Setenv("USER", "me")
	r := session(t, loggedIn(t))
	testenv.Must(t, os.Mkdir(r.Home+"/.claude", 0o700))
	return dir, r
}

func TestARefreshReachesTheKeychainInNoArgv(t *testing.T) {
	keychain, r := useKeychain(t)
	const rest = `,"note":"it's \"é\" \\"}`
	login := strings.TrimSuffix(claudeLogin(1), "}") + rest
	write(t, keychain+usualItem, hex.EncodeToString([]byte(login)))
	write(t, r.Home+"/.claude"+credentials, claudeLogin(0))
	expect(t, "the grant", fmt.Sprint(plan(t, named("claude"), r).Grant), "!Keychains")
	own := private("claude", r) + credentials
	expect(t, "the session's", read(own), `"r1"`)

	defer named("claude").KeepLogin(r)()
	write(t, own, strings.Replace(claudeLogin(2), "user", "planted", 1))
	eventually(t, keychain+usualItem, `"r2+"`)
	expect(t, "the item", read(keychain+usualItem), rest, "!planted")
	expect(t, "the arguments", read(keychain+"/argv"), "-i", "!r2")
	expect(t, "the user's file", read(r.Home+"/.claude"+credentials), `"r0"`)
}

func TestTheKeychainKeepsItsItem(t *testing.T) {
	for name, c := range map[string]struct {
		item, own, wantOwn, notice string
		locked                     bool
	}{
		"both refreshed": {claudeLogin(3), claudeLogin(2), "r3", "", false},
		"no token":       {claudeLogin(1), strings.Replace(claudeLogin(2), "r2", `'\nhelp`, 1), "help", "", false},
		"too long":       {claudeLogin(1), strings.Replace(claudeLogin(2), "r2", "r2"+strings.Repeat("a", 4000), 1), "r2", "too long", false},
		"locked":         {claudeLogin(1), claudeLogin(2), "r2", "unlock-keychain", true},
	} {
		t.Run(name, func(t *testing.T) {
			keychain, r := useKeychain(t)
			write(t, keychain+usualItem, claudeLogin(1))
			plan(t, named("claude"), r)
			write(t, keychain+usualItem, c.item)
			write(t, private("claude", r)+credentials, c.own)
			if c.locked {
				write(t, keychain+"/locked", "")
			}
			expect(t, "notices", fmt.Sprint(plan(t, named("claude"), r).Notices), c.notice)
			expect(t, "the item", read(keychain+usualItem), c.item)
			expect(t, "the session's", read(private("claude", r)+credentials), c.wantOwn)
		})
	}
}

func TestWithoutAnItemTheLoginIsTheFile(t *testing.T) {
	keychain, r := useKeychain(t)
	r.Login = map[string]string{claudeStorage: r.Home + "/logins"}
	write(t, r.Home+"/logins"+credentials, claudeLogin(1))
	inside := plan(t, named("claude"), r).Env[claudeStorage]
	write(t, private("claude", r)+credentials, claudeLogin(2))
	named("claude").KeepLogin(r)()
	expect(t, "the user's", read(r.Home+"/logins"+credentials), "r2")
	if inside != claudeFolder(r).inside(r) || store.Exists(keychain+"/new") {
		t.Errorf("claude looks in %q, or an item was made", inside)
	}
}

func TestTheItemIsNamedAsClaudeNamesIt(t *testing.T) {
	_, r := useKeychain(t)
	for _, c := range []struct {
		user  string
		login map[string]string
		want  keychainItem
	}{
		{"a b", nil, keychainItem{"claude-code-user", "Claude Code-credentials"}},
		{"a.b", map[string]string{"CLAUDE_CONFIG_DIR": "/cafe\u0301"}, keychainItem{"a.b", "Claude Code-credentials-a434c8fb"}},
		{"me", map[string]string{"CLAUDE_CONFIG_DIR": "/x", claudeStorage: "/caf\u00e9"}, keychainItem{"me", "Claude Code-credentials-a434c8fb"}},
		{"me", map[string]string{"CLAUDE_CONFIG_DIR": "/x", claudeStorage: ""}, keychainItem{"me", "Claude Code-credentials"}},
	} {
		t.Setenv("USER", c.user)
		r.Login = c.login
		if got := *claudeFolder(r).item; got != c.want {
			t.Errorf("%v: got %v", c.login, got)
		}
	}
}

func TestTheSandboxsSecurityFindsNoItem(t *testing.T) {
	_, r := useKeychain(t)
	stub := exec.Command(plan(t, named("claude"), r).Path[0] + "/security")
	if err := stub.Run(); stub.ProcessState.ExitCode() != noSuchItem {
		t.Errorf("it ended with %v", err)
	}
}
