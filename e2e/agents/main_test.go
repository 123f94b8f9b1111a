//go:build agents

// Package agents drives the real agent CLIs through the real binary. They never
// reach a network: every test runs in a namespace that has only loopback.
package agents

import (
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"slices"
	"testing"

	"tyba-sidecar/internal/testenv"
)

const entered = "AGENT_TESTS_OFFLINE"

func TestMain(m *testing.M) {
	if os.Getenv(entered) == "" {
		if err := runOffline(); err != nil {
			log.Fatal(err)
		}
		return
	}
	outward := func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }
	if interfaces, err := net.Interfaces(); err != nil || slices.ContainsFunc(interfaces, outward) {
		log.Fatalf("refusing to run agents with a network: %v %v", interfaces, err)
	}
	testenv.Main(m)
}

// runOffline runs these tests again in a new network namespace.
func runOffline() error {
	// Listing fetches the modules, without which the binary cannot be built in there.
	if out, err := exec.Command("go", "list", "-deps", "tyba-sidecar/cmd/tyba-sidecar").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	flags, tests := "-n", os.Args
	if os.Getuid() != 0 {
		// Only the namespace's root can bring loopback up; then be the user again.
		user := []string{"unshare", fmt.Sprint("--map-user=", os.Getuid()), fmt.Sprint("--map-group=", os.Getgid())}
		flags, tests = "-rn", append(user, tests...)
	}
	const script = `PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"`
	cmd := exec.Command("unshare", append([]string{flags, "sh", "-c", script, "sh"}, tests...)...)
	cmd.Env = append(os.Environ(), entered+"=1", "TMPDIR=/var/tmp") // codex refuses a HOME in /tmp
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
