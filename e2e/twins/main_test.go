//go:build twins

// Package twins runs the same commands in a plain worktree and in a session,
// with the real package managers, and expects the same result. The tests run as
// an ordinary user, in a namespace that has only loopback.
package twins

import (
	"log"
	"os"
	"os/exec"
	"testing"

	"tyba-sidecar/internal/testenv"
)

const entered = "TWIN_TESTS_OFFLINE"

func TestMain(m *testing.M) {
	if os.Getenv(entered) != "" {
		testenv.Main(m)
		return
	}
	// Listing fetches the modules, without which nothing can be built in there.
	list := exec.Command("go", "list", "-deps", "tyba-sidecar/cmd/tyba-sidecar", godotenv)
	if out, err := list.CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, out)
	}
	// Only the namespace's root can bring loopback up.
	const script = `PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec unshare --map-user=1000 --map-group=1000 "$@"`
	cmd := exec.Command("unshare", append([]string{"-rn", "sh", "-c", script, "sh"}, os.Args...)...)
	cmd.Env = append(os.Environ(), entered+"=1", "TMPDIR=/var/tmp")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
}
