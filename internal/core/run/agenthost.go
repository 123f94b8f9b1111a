package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/confine/process"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/host"
	"tyba-sidecar/internal/core/summary"
	"tyba-sidecar/internal/core/tty/terminal"
	"tyba-sidecar/internal/core/workspace"
)

// TerminalJob runs an agent in a terminal to which the user can attach.
type TerminalJob struct {
	AgentJob
	Size   terminal.Size
	Socket *os.File `json:"-"` // listens for those who attach
}

// Run implements workspace.Job.
func (j *TerminalJob) Run(ctx context.Context, m *workspace.Machine) error {
	return j.Host(m, func(s *workspace.Session) error {
		defer j.Lock.Close()
		server, err := terminal.Serve(j.Socket, j.Size, activityRecorder(*s))
		if err != nil {
			return endingOf(ctx, 0, err).store(s)
		}
		code, err := j.runAgent(ctx, s, server)
		ending := endingOf(ctx, code, err)
		if ending.Cause != nil {
			say(server, fault.ForShell(ending.Cause))
		}
		err = ending.store(s)
		j.Lock.Close()
		server.Close(ending.ExitCode)
		return err
	})
}

// activityRecorder works on a copy of the session, since the terminal calls it at any time.
func activityRecorder(s workspace.Session) func(api.Activity) {
	return func(activity api.Activity) {
		s.Report("storing the agent's activity", s.Update(func(record *session.Record) {
			if record.Agent.State == api.AgentRunning {
				record.Agent.Activity = activity
			}
		}))
	}
}

func (j *TerminalJob) runAgent(ctx context.Context, s *workspace.Session, server *terminal.Server) (int, error) {
	waits := !j.Launch.NoWait && store.Held(s.Folder.SetupLock())
	if waits {
		if err := showSetup(ctx, s, server); err != nil {
			return 0, err
		}
	}
	l, err := PrepareAgent(ctx, s, j.Launch)
	if err != nil {
		return 0, err
	}
	if tail := s.Record.Setup.Tail; tail != "" && !waits { // Setup has failed, and the user has not seen how.
		fmt.Fprintln(server, strings.TrimSpace(tail))
	}
	say(server, s.Record.AllNotices()...)
	if summary.FellShort(s.Record.Setup.State) {
		for _, offer := range summary.SetupOffers(s.Record.Setup, s.Record.Ref()) {
			say(server, offer.String())
		}
	}
	tty := server.TTY()
	started, err := l.Start(ctx, process.Command{Argv: l.Plan.Argv, Stdin: tty, Stdout: tty, Stderr: tty, Terminal: tty})
	if err != nil {
		return 0, err
	}
	defer started.Finish()
	defer context.AfterFunc(ctx, func() { started.Stop(host.Grace) })()
	return server.Run(started)
}

// showSetup returns when setup has ended, or the user will not wait for it.
func showSetup(ctx context.Context, s *workspace.Session, server *terminal.Server) error {
	say(server, "the agent starts when setup has ended. Enter starts it now, Ctrl-C cancels it, Ctrl-\\ detaches.")
	following, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	errStartNow := errors.New("start now")
	go func() {
		select {
		case <-server.StartNow():
			stop(errStartNow)
		case <-server.Cancelled():
			stop(nil)
		case <-following.Done():
		}
	}()
	err := s.Log(false).Follow(following, store.Released(s.Folder.SetupLock()), server)
	if errors.Is(context.Cause(following), errStartNow) {
		return nil
	}
	return err
}
