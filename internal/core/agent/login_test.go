package agent

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/testenv"
)

func claudeLogin(version int) string {
	return fmt.Sprintf(`{"claudeAiOauth":{"accessToken":"a%d","refreshToken":"r%[1]d","expiresAt":%[1]d,"scopes":["user"]}}`, version)
}

func jwt(account string) string {
	claims := `{"sub":"user","https://api.openai.com/auth":{"chatgpt_account_id":"` + account + `"}}`
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".x"
}

// loggedIn returns the home of a user whose account is "me", and serves a token
// endpoint. That answers the user's refresh token rN with rN+, another account's
// xN with xN+, is unwell for "busy", and refuses all else.
func loggedIn(t *testing.T) (home string) {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request map[string]string
		_ = json.NewDecoder(r.Body).Decode(&request)
		token := request["refresh_token"]
		account, known := map[byte]string{'r': "me", 'x': "you"}[token[0]]
		switch {
		case token == "busy":
			w.WriteHeader(http.StatusServiceUnavailable)
		case !known:
			w.WriteHeader(http.StatusBadRequest)
		default:
			_, _ = w.Write(object{
				"access_token": jwt(account), "refresh_token": token + "+", "expires_in": 60, "account": object{"uuid": account},
			}.encode())
		}
	}))
	t.Cleanup(provider.Close)
	claudeEndpoint, openAIEndpoint, home = provider.URL, provider.URL, t.TempDir()
	write(t, home+"/.claude.json", `{"oauthAccount":{"accountUuid":"me"}}`)
	return home
}

const credentials = "/.credentials.json"

func TestARefreshReachesTheUserAndEverySession(t *testing.T) {
	home := loggedIn(t)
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
			eventually(t, file, fmt.Sprintf(`"r%d`, i+2))
		}
	}
}

func TestStopCarriesTheLastRefreshThroughTheUsersLink(t *testing.T) {
	r := session(t, loggedIn(t))
	write(t, r.Home+"/vault/login", claudeLogin(1))
	link(t, r.Home+"/.claude"+credentials, "../vault/login")
	plan(t, named("claude"), r)
	stop := named("claude").KeepLogin(r)
	write(t, private("claude", r)+credentials, claudeLogin(2))
	stop()
	expect(t, "the link's target", read(r.Home+"/vault/login"), `"r2+"`)
}

// Each case edits the two sides while no host runs, then launches again.
func TestTheNextLaunchMergesBothSides(t *testing.T) {
	codexLogin := `{"OPENAI_API_KEY":null,"tokens":{"access_token":"` + jwt("me") + `","refresh_token":"r1"},"last_refresh":"t1"}`
	providers := `{"openai":{"type":"oauth","access":"` + jwt("me") + `","refresh":"r1"},"q":{"type":"oauth","access":"b1"}}`
	type edits []string
	for name, c := range map[string]struct {
		agent, login      string
		user, own         edits
		wantUser, wantOwn []string
	}{
		"a refresh":              {"codex", codexLogin, nil, edits{"r1", "r2", "t1", "t2"}, []string{"r2+", "!t1", "!t2"}, []string{"r2+"}},
		"both refreshed":         {"codex", codexLogin, edits{"r1", "r3"}, edits{"r1", "r2"}, []string{`"r3"`}, []string{`"r3"`}},
		"each another provider":  {"opencode", providers, edits{"b1", "b3"}, edits{"r1", "r2"}, []string{"r2+", "b3"}, []string{"r2+", "b3"}},
		"another account":        {"codex", codexLogin, nil, edits{"r1", "x2"}, []string{codexLogin}, []string{"x2+"}},
		"another claude account": {"claude", claudeLogin(1), nil, edits{"r1", "x2"}, []string{claudeLogin(1)}, []string{"x2+"}},
		"made-up tokens":         {"claude", claudeLogin(1), nil, edits{"r1", "junk"}, []string{claudeLogin(1)}, nil},
		"a made-up access token": {"claude", claudeLogin(1), nil, edits{"r1", "r2", "a1", "junk"}, []string{"r2+", "!junk"}, nil},
		"no answer":              {"claude", claudeLogin(1), nil, edits{"r1", "busy"}, []string{claudeLogin(1)}, []string{"busy"}},
		"gemini's":               {"gemini", `{"access_token":"a1"}`, nil, edits{"1", "2"}, []string{"a1"}, []string{"a2"}},
		"a key":                  {"codex", codexLogin, nil, edits{"null", `"sk"`}, []string{codexLogin}, []string{"sk"}},
		"an emptied token":       {"opencode", providers, nil, edits{"r1", ""}, []string{providers}, nil},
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
			r := session(t, loggedIn(t))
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
