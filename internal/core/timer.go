package core

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/google/renameio/v2"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/schedule"
	"tyba-sidecar/internal/core/data/store"
)

// InstallTimer makes the user's crontab run what is due, every minute.
func InstallTimer(ctx context.Context) (api.Timer, error) {
	m, err := locate()
	if err == nil {
		err = m.linkTimer()
	}
	if err != nil {
		return api.Timer{}, err
	}
	// Cron passes on none of what says where the data is, or which shell and zone are the user's.
	var environ []string
	for _, name := range []string{"XDG_DATA_HOME", "XDG_CONFIG_HOME", "SHELL", "TZ"} {
		if value := os.Getenv(name); value != "" {
			environ = append(environ, name+"="+value)
		}
	}
	// Its PATH is only the system's, whose git may be too old for the user's repositories.
	if program, err := exec.LookPath("git"); err == nil && !store.Within("/usr/bin", store.Real(program)) {
		environ = append(environ, "PATH="+filepath.Dir(program)+":/usr/bin:/bin")
	}
	return schedule.Install(ctx, []string{m.timerLink(), "schedule", "run-due"}, environ)
}

// timerLink is what the crontab runs. The binary itself may be in a folder that
// an update deletes, as an editor's extension is.
func (m *machine) timerLink() string { return m.data("timer", "tyba-sidecar") }

func (m *machine) linkTimer() error {
	self, err := os.Executable()
	if err = cmp.Or(err, store.MakeDir(filepath.Dir(m.timerLink()))); err != nil {
		return err
	} else if self == m.timerLink() { // macOS gives the name that was run
		return nil
	}
	return renameio.Symlink(stablePath(self), m.timerLink())
}

// mendTimer puts this binary in the place of one that is gone.
func (m *machine) mendTimer() error {
	if _, err := os.Stat(m.timerLink()); err == nil || !store.Exists(m.timerLink()) {
		return nil
	}
	return m.linkTimer()
}

// stablePath prefers the name on PATH, which an upgrade keeps, to the versioned
// file that it may lead to.
func stablePath(self string) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if named := filepath.Join(dir, "tyba-sidecar"); filepath.IsAbs(named) && store.Real(named) == store.Real(self) {
			return named
		}
	}
	return self
}

// UninstallTimer takes that line out again.
func UninstallTimer(ctx context.Context) (api.Timer, error) { return schedule.Uninstall(ctx) }
