//go:build linux

package sandbox

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/confine/process"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/testenv"
)

// Seatbelt cannot run here. These tests read the generated profile by the rules
// that Seatbelt is known to follow.

type form struct {
	atom  string
	items []form
}

type parsedProfile struct {
	t      testing.TB
	rules  []form
	params map[string]string
}

func parseProfile(t testing.TB, argv []string) parsedProfile {
	p := parsedProfile{t: t, params: map[string]string{}}
	for _, arg := range argv[3:slices.Index(argv, "--")] {
		name, value, _ := strings.Cut(strings.TrimPrefix(arg, "-D"), "=")
		p.params[name] = value
	}
	stack := []form{{}}
	for _, token := range regexp.MustCompile(`;.*|#?"[^"]*"|[()]|[^\s()]+`).FindAllString(argv[2], -1) {
		top := len(stack) - 1
		switch token[0] {
		case ';':
		case '(':
			stack = append(stack, form{})
		case ')':
			stack[top-1].items, stack = append(stack[top-1].items, stack[top]), stack[:top]
		default:
			stack[top].items = append(stack[top].items, form{atom: strings.Trim(token, `#"`)})
		}
	}
	if len(stack) != 1 {
		t.Fatal("the profile's parentheses do not balance")
	}
	p.rules = stack[0].items[1:]
	return p
}

func (p parsedProfile) matches(filter form, target string) bool {
	matches := func(inner form) bool { return p.matches(inner, target) }
	kind, args := filter.items[0].atom, filter.items[1:]
	switch kind {
	case "require-all":
		return !slices.ContainsFunc(args, func(inner form) bool { return !matches(inner) })
	case "require-any", "unix-socket":
		return slices.ContainsFunc(args, matches)
	case "remote", "local":
		return args[0].atom == "ip" && target == "ip" || args[0].atom == "unix-socket" && matches(args[1])
	}
	value := args[0].atom
	if args[0].items != nil {
		value = p.params[args[0].items[1].atom]
		if value == "" {
			p.t.Fatalf("%v has no value", args[0])
		}
	}
	switch kind {
	case "subpath":
		return store.Within(value, target)
	case "path-ancestors":
		return value != target && store.Within(target, value)
	case "regex", "global-name-regex":
		return regexp.MustCompile(value).MatchString(target)
	}
	return value == target
}

// allows looks for the last matching rule that names the operation, then its
// family, then the default.
func (p parsedProfile) allows(operation, target string) bool {
	for _, name := range []string{operation, operation[:strings.LastIndex(operation, "-")] + "*", "default"} {
		for _, rule := range slices.Backward(p.rules) {
			filters := slices.DeleteFunc(slices.Clone(rule.items), func(f form) bool { return f.items == nil })
			if slices.ContainsFunc(rule.items, func(f form) bool { return f.atom == name }) &&
				(len(filters) == 0 || slices.ContainsFunc(filters, func(f form) bool { return p.matches(f, target) })) {
				return rule.items[0].atom == "allow"
			}
		}
	}
	return true
}

func (w *world) seatbelt() (parsedProfile, process.Enclosure, []string) {
	policy := New(w.Layout)
	testenv.Must(w.t, policy.prepare())
	w.t.Cleanup(func() { _ = os.Remove(policy.shortTmp()) })
	within, env, err := policy.seatbeltEnclosure()
	testenv.Must(w.t, err)
	return parseProfile(w.t, within.Argv), within, env
}

func TestSeatbeltProfile(t *testing.T) {
	w := newWorld(t, "/tmp")
	hostile := w.Home + `/a") (allow default) ("`
	w.write(hostile+"/tool", w.Home+"/shared/file")
	w.grant(Mount{Path: hostile}, Mount{Path: w.Home + "/.local", Writable: true})
	profile, _, _ := w.seatbelt()

	const read, write, create, unlink, connect = "file-read-data", "file-write-data", "file-write-create", "file-write-unlink", "network-outbound"
	for _, c := range []struct {
		operation, target string
		want              bool
	}{
		{read, "/usr/bin/git", true}, {write, "/usr/local/bin/git", false},
		{read, "/System/Volumes/Data/Users/me/.ssh/key", false},
		{read, w.Home + "/.ssh/key", false}, {read, hostile + "/tool", true}, {write, hostile + "/tool", false},
		{read, w.Data + "/approval", false}, {read, w.Data + "/worktrees/two/work", false}, {unlink, w.Home + "/.local/share", false},
		{write, w.Worktree + "/file", true}, {write, w.Worktree + "/.git", false}, {unlink, w.Worktree + "/.git", false},
		{write, w.Cache + "/npm/x", true}, {unlink, w.Cache, false}, {write, w.Private + "/tmp/x", true}, {write, w.Private + "/record", false},
		{read, w.Checkout + "/.env", true}, {write, w.Checkout + "/.env", false}, {"file-link", w.Checkout + "/.env", false},

		{create, w.GitDir + "/objects/ab/cdef", false}, {write, w.GitDir + "/config", false}, {create, w.GitDir + "/hooks/pre-commit", false},

		{connect, "ip", true}, {connect, w.Worktree + "/socket", true},
		{connect, w.Home + "/.docker/run/docker.sock", false}, {connect, "/private/tmp/com.apple.launchd.x/Listeners", false},
		{"mach-lookup", "com.apple.trustd.agent", true}, {"mach-lookup", "com.apple.SecurityServer", false},
		{"mach-lookup", "com.apple.pasteboard.1", false}, {read, "/dev/ttys001", false},
		{"mach-lookup", "com.apple.cfprefsd.agent", true}, {"user-preference-read", "com.openai.codex", true},
		{"user-preference-read", "com.apple.Terminal", false}, {"user-preference-write", "com.openai.codex", false},
		{"mach-register", "org.chromium.Chromium.MachPortRendezvousServer.42", true}, {"mach-register", "com.apple.pasteboard.1", false},
		{"mach-lookup", "com.apple.bsd.dirhelper", false}, {"mach-lookup", "com.apple.system.opendirectoryd.membership", false},
	} {
		if got := profile.allows(c.operation, c.target); got != c.want {
			t.Errorf("%s %s: allowed is %v", c.operation, c.target, got)
		}
	}

	offline, err := New(w.Layout).seatbeltOffline()
	testenv.Must(t, err)
	if own := parseProfile(t, offline); own.allows(connect, "ip") {
		t.Error("the sidecar's own commands have a network")
	}
	w.write(w.Home + "/Library/Keychains/login.keychain-db")
	w.grant(Mount{Path: w.Home + "/Library/Keychains"})
	profile, _, _ = w.seatbelt()
	if profile.allows("mach-lookup", "com.apple.SecurityServer") {
		t.Error("a readable folder opened the Keychain")
	}
}

func TestSeatbeltHomeLosesWithdrawnCopies(t *testing.T) {
	w := newWorld(t, "/tmp")
	w.Grant.Files = []File{{Path: w.Home + "/.npmrc"}, {Path: w.Home + "/.netrc"}}
	w.seatbelt()
	home := New(w.Layout).sessionHome()
	w.write(home+"/.npmrc", home+"/.netrc", home+"/own")
	w.Grant.Files = w.Grant.Files[:1]
	w.seatbelt()
	if store.Exists(home+"/.netrc") || !store.Exists(home+"/.npmrc") || !store.Exists(home+"/own") {
		t.Error("exactly the copy that is no longer granted must go")
	}
}

// The private HOME is made by the stage, which can run here without Seatbelt.
func TestSeatbeltHome(t *testing.T) {
	w := newWorld(t, "/tmp")
	w.write(w.Home+"/.nvm/bin/node", w.Home+"/.agent/plugins/code", w.Private+"/state/login")
	w.grant(Mount{Path: w.Home + "/.nvm/bin"}, Mount{Path: w.Home + "/.nvm"}, Mount{Path: w.Home + "/missing"},
		Mount{Path: w.Home + "/.agent", Source: w.Private + "/state", Writable: true}, Mount{Path: w.Home + "/.agent/plugins"})
	w.Grant.Files = []File{{Path: w.Home + "/.npmrc"}, {Path: w.Home + "/.agent/settings"}, {Path: w.Home + "/.nvm/settings"}}
	w.Grant.Links = []Link{{Path: w.Home + "/.alias", Target: w.Home + "/.npmrc"}}

	for range 2 {
		_, within, env := w.seatbelt()
		within.Argv = nil
		running, err := process.Start(process.Command{Env: env, Stderr: os.Stderr, Argv: []string{"/bin/sh", "-ec", `cd
			ls -L .nvm/bin/node .agent/login .agent/plugins/code .agent/settings .alias
			touch .npm/x .cache/y Library/Caches/z "$TMPDIR/t"; test ! -e .ssh`}}, within)
		testenv.Must(t, err)
		if code, err := running.Wait(); code != 0 {
			t.Fatalf("exit %d, %v", code, err)
		}
	}
	for path, want := range map[string]bool{
		w.Cache + "/npm/x": true, w.Cache + "/y": true, w.Cache + "/z": true, w.Private + "/tmp/t": true,
		w.Home + "/.npmrc": false, w.Home + "/.agent/settings": false, w.Home + "/.nvm/settings": false,
	} {
		if store.Exists(path) != want {
			t.Errorf("%s: want existence %v", path, want)
		}
	}
}

func TestSeatbeltOpensTheLaunchsOwnTerminalOnly(t *testing.T) {
	policy := &Policy{newWorld(t, "/tmp").Layout, "/dev/ttys001"}
	profile := parseProfile(t, policy.profile(policy.seatbeltView(), true).argv())
	if !profile.allows("file-write-data", "/dev/ttys001") || profile.allows("file-write-data", "/dev/ttys002") {
		t.Error("exactly its own terminal must be open")
	}
}
