//go:build agents

package agents

import (
	"testing"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
)

// Each agent talks to its provider under its own name, which the user's proxy leads to the mock.
func TestAFirstTurnAsksAboutNoHost(t *testing.T) {
	for agent, c := range map[string]struct {
		provider string
		install  func(*user)
	}{
		"claude": {"api.anthropic.com", func(u *user) {
			u.write(".claude.json", `{"hasCompletedOnboarding":true,"projects":{"$CHECKOUT":{"hasTrustDialogAccepted":true}}}`)
			u.write(".claude/.credentials.json", claudeLogin("4102444800000"))
		}},
		"codex": {"127.0.0.1", installCodex}, // It does not take the proxy's certificate, which signs itself.
		"gemini": {"generativelanguage.googleapis.com", func(u *user) {
			u.export("GEMINI_API_KEY=" + key)
			u.write(".gemini/settings.json", `{"security":{"auth":{"selectedType":"gemini-api-key"}},"model":{"name":"gemini-2.5-flash"}}`)
			u.write(".gemini/trustedFolders.json", `{"$CHECKOUT":"TRUST_FOLDER"}`)
		}},
		"opencode": {"api.provider.test", func(u *user) {
			u.write(".local/share/opencode/auth.json", `{"mock":{"type":"api","key":"`+key+`"}}`)
			u.write(".config/opencode/opencode.json", `{"model":"mock/m","provider":{"mock":
				{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"https://api.provider.test/v1"},"models":{"m":{}}}}}`)
		}},
	} {
		t.Run(agent, func(t *testing.T) {
			u := newUser(t)
			c.install(u)
			u.export("HTTPS_PROXY="+u.proxy(c.provider, u.provider), "NO_PROXY=127.0.0.1")
			u.tyba("start", "work", "--detach", "--agent", agent, "--prompt=hello")
			testenv.Eventually(t, "the provider is asked", func() bool { return u.provider.lastTurn().body != "" })
			time.Sleep(8 * time.Second) // What an agent does beside its turn comes a little later.
			for _, request := range testenv.JSON[[]api.NetworkRequest](u.User, "network list") {
				t.Logf("%s:%d is %s: %s", request.Host, request.Port, request.Verdict, request.Reason)
				if request.Question != "" {
					t.Errorf("the user would be asked about %s", request.Pattern)
				}
			}
		})
	}
}
