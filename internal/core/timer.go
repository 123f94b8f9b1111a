package core

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/schedule"
	"tyba-sidecar/internal/core/store"
)

// InstallTimer makes the user's crontab run what is due, every minute.
func InstallTimer(ctx context.Context) (api.Timer, error) {
	self, err := os.Executable()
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
	return schedule.Install(ctx, []string{stablePath(self), "schedule", "run-due"}, environ)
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
