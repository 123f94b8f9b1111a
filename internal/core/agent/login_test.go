package agent

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/testenv"
)

func claudeLogin(version int) string {
	return fmt.Sprintf(`{"claudeAiOauth":{"accessToken":"a%d","refreshToken":"r%[1]d","expiresAt":%[1]d,"scopes":["user"]}}`, version)
}

const credentials = "/.credentials.json"

func TestARefreshReachesTheUserAndEverySession(t *testing.T) {
	home := t.TempDir()
	files := []string{home + "/.claude" + credentials}
	write(t, files[0], claudeLogin(1))
	for range 20 {
		r := session(t, home)
		plan(t, named("claude"), r)
		defer named("claude").KeepLogin(r)()
		files = append(files, private("claude", r)+credentials)
	}
	for i, refresher := range []int{7, 0, 20, 7} {
		write(t, files[refresher], claudeLogin(i+2))
		for _, file := range files {
			eventually(t, file, fmt.Sprintf(`"r%d"`, i+2))
		}
	}
}

func TestStopCarriesTheLastRefreshThroughTheUsersLink(t *testing.T) {
	r := session(t, t.TempDir())
	write(t, r.Home+"/vault/login", claudeLogin(1))
	link(t, r.Home+"/.claude"+credentials, "../vault/login")
	plan(t, named("claude"), r)
	stop := named("claude").KeepLogin(r)
	write(t, private("claude", r)+credentials, claudeLogin(2))
	stop()
	expect(t, "the link's target", read(r.Home+"/vault/login"), `"r2"`)
}

// Each case edits the two sides while no host runs, then launches again.
func TestTheNextLaunchMergesBothSides(t *testing.T) {
	const codexLogin = `{"OPENAI_API_KEY":null,"tokens":{"access_token":"a1","refresh_token":"r1","account_id":"me"},"last_refresh":"t1"}`
	const providers = `{"p":{"type":"oauth","access":"a1","refresh":"r1","expires":5},"q":{"type":"oauth","access":"b1"}}`
	type edits []string
	for name, c := range map[string]struct {
		agent, login      string
		user, own         edits
		wantUser, wantOwn []string
	}{
		"a refresh":             {"codex", codexLogin, nil, edits{"1", "2"}, []string{"a2", "r2", "t2"}, []string{"r2"}},
		"gemini's":              {"gemini", `{"access_token":"a1","expiry_date":1}`, nil, edits{"1", "2"}, []string{"a2"}, nil},
		"both refreshed":        {"codex", codexLogin, edits{"1", "3"}, edits{"1", "2"}, []string{"r3"}, []string{"r3"}},
		"each another provider": {"opencode", providers, edits{"b1", "b3"}, edits{"r1", "r2"}, []string{"r2", "b3"}, []string{"r2", "b3"}},
		"another account":       {"codex", codexLogin, nil, edits{"1", "2", `"me"`, `"you"`}, []string{"!2"}, []string{"you"}},
		"a key":                 {"codex", codexLogin, nil, edits{"null", `"sk"`}, []string{"!sk"}, []string{"sk"}},
		"an earlier expiry":     {"opencode", providers, nil, edits{"r1", "r0", "5", "4"}, []string{"r1"}, nil},
		"no token":              {"opencode", providers, nil, edits{"a1", "{file:~/x}"}, []string{"a1"}, nil},
		"an emptied token":      {"opencode", providers, nil, edits{"r1", ""}, []string{"r1"}, nil},
		"a login that fetches": {
			"opencode", providers, nil, edits{"r1", "r2", `"q":`, `"http://x":{"type":"wellknown"},"q":`},
			[]string{"r2", "!wellknown"}, []string{"wellknown"},
		},
		"a server's first login": {
			"claude", `{"mcpOAuth":{"x":{"accessToken":"a1"}}}`, edits{"a1", "a3"}, edits{`"x"`, `"y":{"accessToken":"new"},"x"`},
			[]string{"!new"}, []string{"a3", "new"},
		},
		"a damaged copy":      {"codex", codexLogin, nil, edits{"}", ""}, []string{"r1"}, []string{"r1", "}"}},
		"the user logged out": {"opencode", providers, edits{providers, "{}"}, edits{"r1", "r2"}, []string{"!r"}, []string{"!r"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := session(t, t.TempDir())
			f := named(c.agent).folders(r)[0]
			userFile, ownFile := f.userLogin(), f.private(r)+"/"+f.login
			write(t, userFile, c.login)
			plan(t, named(c.agent), r)
			write(t, userFile, strings.NewReplacer(c.user...).Replace(c.login))
			write(t, ownFile, strings.NewReplacer(c.own...).Replace(c.login))
			plan(t, named(c.agent), r)
			expect(t, "the user's", read(userFile), c.wantUser...)
			expect(t, "the session's", read(ownFile), c.wantOwn...)
		})
	}
}

func TestAFirstLoginStaysInItsSession(t *testing.T) {
	r := session(t, t.TempDir())
	testenv.Must(t, os.Mkdir(r.Home+"/.claude", 0o700))
	plan(t, named("claude"), r)
	write(t, private("claude", r)+credentials, claudeLogin(1))
	named("claude").KeepLogin(r)()
	plan(t, named("claude"), r)
	expect(t, "the session's", read(private("claude", r)+credentials), "r1")
	if store.Exists(r.Home + "/.claude" + credentials) {
		t.Error("it reached the user's folder")
	}
}

func TestNothingButTokensEverLeavesASession(t *testing.T) {
	names := rapid.SampledFrom([]string{"access", "expires", "tokens", "command"})
	var values func(depth int) *rapid.Generator[map[string]any]
	values = func(depth int) *rapid.Generator[map[string]any] {
		kinds := []*rapid.Generator[any]{rapid.SampledFrom([]any{"a", "b", "$(x)", 1, 2, nil, true}).AsAny()}
		if depth > 0 {
			kinds = append(kinds, values(depth-1).AsAny())
		}
		return rapid.MapOf(names, rapid.OneOf(kinds...))
	}
	rapid.Check(t, func(t *rapid.T) {
		decoded := func(o object) object { parsed, _ := parseObject(o.encode()); return parsed }
		shared := decoded(values(2).Draw(t, "shared"))
		user := decoded(shared)
		takeRefresh(user, shared, decoded(values(2).Draw(t, "own")))
		var compare func(before, after object)
		compare = func(before, after object) {
			for name, value := range after {
				old, existed := before[name]
				switch {
				case !existed || len(before) != len(after) || reflect.TypeOf(old) != reflect.TypeOf(value):
					t.Fatalf("the shape changed: %v became %v", before, after)
				case after.child(name) != nil:
					compare(before.child(name), after.child(name))
				case value != old && (name == "command" || name == "tokens" || value == "$(x)"):
					t.Fatalf("%s became %v", name, value)
				}
			}
		}
		compare(shared, user)
	})
}
