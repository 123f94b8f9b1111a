package rpc

import (
	"strings"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv/editor"
)

func TestWithNoInotifyLeftChangesStillArrive(t *testing.T) {
	p := newProject(t, "echo why\nexit 1\n")
	// The limit is that of a user namespace of the sidecar's own.
	e := editor.Start(t, p.Command("unshare", "--map-root-user", "sh", "-c",
		"echo 0 > /proc/sys/user/max_inotify_instances && exec tyba-sidecar serve"))
	e.Initialize(p.Repo, nil)
	e.AwaitMessage("cannot be watched")
	reviewOf(e)
	p.Approve()
	awaitScript(e, "echo why\nexit 1\n", api.FileApproved)

	// These runs are over between two looks.
	for _, command := range []string{"new s --no-agent --json", "setup s"} {
		p.Sh("tyba-sidecar " + command + " || true")
		awaitSetup(e, api.SetupRunning)
		awaitOutput(e, "why")
		e.AwaitMessage("failed (exit 1): why")
	}
	for range 2 {
		p.Sh("tyba-sidecar start s --headless --no-wait -- echo brief")
		awaitOutput(e, "brief")
	}
}

func TestAKilledHostIsReported(t *testing.T) {
	// The script's parent is the stage, whose parent is the host.
	p := newProject(t, "read -r _ _ _ host _ < /proc/$PPID/stat\necho $host\nexec sleep 60\n")
	p.Approve("--full-access")
	e := p.window()
	create(e, "s")
	p.Sh(`grep -q __host "/proc/$1/cmdline" && kill -KILL "$1"`, strings.TrimSpace(awaitOutput(e, "\n")))
	e.AwaitMessage("was interrupted")
}
