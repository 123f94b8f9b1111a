package e2e

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/testenv"
)

func TestCtrlCEndsAWaitForALock(t *testing.T) {
	u := testenv.NewUser(t)
	u.Commit()
	s := testenv.JSON[api.Session](u, "new", "a", "--no-agent")
	held, err := store.Lock(t.Context(), u.Sh(`echo ~/.local/share/tyba-sidecar/repos/*/pending`)+"/"+s.ID)
	testenv.Must(t, err)
	defer held.Close()

	removal := u.Command(testenv.Binary, "remove", "a")
	testenv.Must(t, removal.Start())
	waiter := regexp.MustCompile(fmt.Sprintf(`-> FLOCK .* %d `, removal.Process.Pid))
	testenv.Eventually(t, "it waits for the lock", func() bool { return waiter.MatchString(u.Sh("cat /proc/locks")) })
	testenv.Must(t, removal.Process.Signal(os.Interrupt))
	_ = removal.Wait()
	if code := removal.ProcessState.ExitCode(); code != 130 {
		t.Errorf("exit status %d, want 130", code)
	}
	u.Sh("tyba-sidecar exec a -- true")
}
