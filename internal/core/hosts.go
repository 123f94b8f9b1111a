package core

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/confine/credentials"
	"tyba-sidecar/internal/core/confine/process"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/host"
	"tyba-sidecar/internal/core/input/env"
	"tyba-sidecar/internal/core/tty/terminal"
	"tyba-sidecar/internal/core/vcs/git"
)

// What a host can be for. Each run has a host of its own, so that cancelling
// setup is a signal and waiting for it is a lock.
const (
	roleSetup    = "setup"
	roleTeardown = "teardown"
	roleAgent    = "agent"
	roleExec     = "exec"
	roleChores   = "chores"
	roleRefresh  = "refresh"
)

// job is what a host is to do.
type job struct {
	Role     string
	Repo     git.Repository
	Session  string // its id
	Run      string // its file among the session's runs
	Launch   api.Launch
	Kind     api.Kind
	Size     terminal.Size
	Schedule string // the one that fired, if any
	FiredAt  time.Time
}

// Internal runs the modes in which this binary calls itself. If args name none
// of them, ok is false.
func Internal(args []string) (code int, ok bool) {
	switch {
	case len(args) == 0:
	case args[0] == process.StageArg:
		return process.Stage(), true
	case args[0] == credentials.HelperArg:
		return credentials.Helper(args[1:]), true
	case args[0] == host.Arg:
		// Nobody reads a host's errors. What it could not store shows as interrupted.
		if runHost() != nil {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

func spawnRefresh() error { return host.Spawn(job{Role: roleRefresh}) }

// spawn starts a host for this session, and returns the name of its run. The
// host gets that run as its first file, then the others, which are closed here.
func (h *handle) spawn(j job, files ...*os.File) (string, error) {
	for _, file := range files {
		defer file.Close()
	}
	run, err := h.runs().Enrol(j.Role)
	if err != nil {
		return "", err
	}
	defer run.Close()
	j.Repo, j.Session, j.Run = h.repo, h.record.ID, run.Name()
	return filepath.Base(j.Run), host.Spawn(j, append([]*os.File{run}, files...)...)
}

func runHost() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT)
	defer stop()
	var j job
	if err := host.Receive(&j); err != nil {
		return err
	}
	m, err := locate()
	if err != nil {
		return err
	}
	switch j.Role {
	case roleRefresh:
		return env.Refresh(ctx, m.loginCache())
	case roleChores:
		return m.open(j.Repo).hostChores(ctx, host.File(0))
	}
	run := host.File(0)
	if err := host.Announce(run); err != nil {
		return err
	}
	h, err := m.open(j.Repo).load(j.Session)
	if err != nil {
		return err
	}
	if j.Schedule != "" {
		concluding, err := store.Lock(context.Background(), h.conclusionLock())
		if err != nil {
			return err
		}
		defer concluding.Close()
	}
	switch j.Role {
	case roleSetup:
		err = h.hostSetup(ctx, host.File(1))
	case roleTeardown:
		err = h.hostTeardown(ctx, host.File(1))
	case roleExec:
		err = h.hostCapture(ctx, j.Launch, host.File(1))
	case roleAgent:
		if hasTerminal(j.Kind) {
			err = h.hostAgent(ctx, j, host.File(1))
		} else {
			err = h.hostHeadless(ctx, j, host.File(1))
		}
	}
	_ = os.Remove(j.Run) // unlocked, it would only be passed over
	run.Close()
	if j.Schedule != "" {
		return h.concludeScheduled(ctx, j, err, host.File(2))
	}
	return err
}
