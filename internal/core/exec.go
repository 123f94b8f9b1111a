package core

import (
	"context"
	"fmt"
	"os"
	"syscall"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/confine/process"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/host"
	"tyba-sidecar/internal/core/tty/terminal"
)

func (r *Repo) findForExec(p api.ExecParams) (*handle, error) {
	if len(p.Command) == 0 {
		return nil, fault.New(fault.Invalid, "no command was given").WithHint("put it after --, as in `tyba-sidecar exec NAME -- npm test`")
	}
	return r.findIntact(p.Session)
}

// ending is a command for which SIGTERM, as stopping the session sends it, means
// the end: for all that it started, and by force after the grace period.
type ending struct{ running }

func (e ending) Signal(sig syscall.Signal) {
	if sig == syscall.SIGTERM {
		go e.Stop(host.Grace)
	} else {
		e.running.Signal(sig)
	}
}

// Exec runs a command in the foreground of this process, with the agent's
// environment and sandbox, and returns its exit status. This process is the
// command's host: stopping the session signals it.
func (r *Repo) Exec(ctx context.Context, p api.ExecParams, notify func(...string)) (int, error) {
	h, err := r.findForExec(p)
	if err != nil {
		return 0, err
	}
	run, err := h.runs().Enrol(roleExec)
	if err != nil {
		return 0, err
	}
	defer run.Close()
	defer os.Remove(run.Name())
	if err := host.Announce(run); err != nil {
		return 0, err
	}
	if !p.NoWait && h.record.Setup.State == api.SetupRunning {
		notify(fmt.Sprintf("waiting for setup; `tyba-sidecar logs %s --follow` shows it, and --no-wait does not wait", h.record.Name))
		if err := store.Await(ctx, h.folder.SetupLock()); err != nil {
			notify("the wait for setup was ended, so the command did not run")
			return 0, err
		}
	}
	l, err := h.prepareAgent(ctx, api.Launch{Command: p.Command}, false)
	if err != nil {
		return 0, err
	}
	notify(l.notices...)
	var started running
	code, err := terminal.Foreground(func(stdin, stdout, stderr, tty *os.File) (terminal.Job, error) {
		started, err = l.start(ctx, process.Command{Argv: l.plan.Argv, Stdin: stdin, Stdout: stdout, Stderr: stderr, Terminal: tty})
		return ending{started}, err
	})
	if started.Process != nil {
		started.finish()
	}
	if _, loadErr := h.current(); loadErr == nil {
		notify(h.record.Notices[session.AboutGit]...)
	}
	return code, err
}
