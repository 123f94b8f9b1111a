package e2e

import (
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

func TestTheBinaryCanGoWhileItRuns(t *testing.T) {
	t.Parallel()
	for _, change := range []string{`echo 'exit 99' > ~/next; chmod +x ~/next; mv ~/next ~/bin/tyba-sidecar`, "rm ~/bin/tyba-sidecar"} {
		u := soakUser(t)
		u.Sh(withSetup + approveAll + sessionA)
		e := editor.Start(t, u.Command(u.Home+"/bin/tyba-sidecar", "serve"))
		e.Initialize(u.Repo, nil)
		const agent = `touch waiting; while [ -e waiting ]; do sleep 0.05; done; git commit -q --allow-empty -m inside`
		u.Sh(`tyba-sidecar start a --headless --detach -- sh -ec "$1"`, agent)
		testenv.Eventually(t, "the agent runs", func() bool { return len(matches(u.Home+"/a/waiting")) > 0 })
		u.Sh(change + "; rm ~/a/waiting")

		a := editor.Call[api.Session](e, "tyba/waitSession", editor.Object{"session": "a"})
		if subject := u.Sh("git log -1 --format=%s tyba/a"); a.Agent.State != api.AgentExited || subject != "inside" {
			t.Errorf("after %s, the branch is at %q: %+v", change, subject, a)
		}
		editor.Call[api.Session](e, "tyba/createSession", editor.Object{"name": "b"})
		if b := editor.Call[api.Session](e, "tyba/waitSession", editor.Object{"session": "b"}); b.Setup.State != api.SetupSucceeded {
			t.Errorf("after %s: %+v", change, b)
		}
	}
}
