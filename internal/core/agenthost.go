package core

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/confine/process"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/host"
	"tyba-sidecar/internal/core/text"
	"tyba-sidecar/internal/core/tty/terminal"
)

// ExitStopped is the status of a command that Stop ended, as a shell would give it.
const ExitStopped = 128 + int(syscall.SIGTERM)

// exitFailed is that of one which could not start.
const exitFailed = 1

// hostAgent is the host's side of an interactive launch. It holds lock until the result is stored.
func (h *handle) hostAgent(ctx context.Context, j job, lock *os.File) error {
	defer lock.Close()
	id, sessions := h.record.ID, h.sessions
	server, err := terminal.Serve(host.File(2), j.Size, func(activity api.Activity) {
		_, _ = sessions.Update(id, func(record *session.Record) error { // a lost one is put right by the next
			if record.Agent.State == api.AgentRunning {
				record.Agent.Activity = activity
			}
			return nil
		})
	})
	if err != nil {
		return h.recordExit(0, err)
	}
	code, err := h.runInteractive(ctx, j, server)
	if code, err = exitStatus(code, err); err != nil {
		say(server, fault.Sentence(err))
	}
	err = h.recordExit(code, err)
	lock.Close()
	server.Close(code)
	return err
}

func exitStatus(code int, err error) (int, error) {
	switch {
	case errors.Is(err, context.Canceled) && code == 0:
		return ExitStopped, nil
	case errors.Is(err, context.Canceled):
		return code, nil
	case err != nil:
		return max(code, exitFailed), err
	}
	return code, nil
}

func (h *handle) recordExit(code int, err error) error {
	code, err = exitStatus(code, err)
	return h.update(func(record *session.Record) {
		record.Agent.State, record.Agent.ExitCode, record.Agent.Activity = api.AgentExited, &code, ""
		record.SetupLast = false
		if err != nil {
			record.AddNotice(session.AboutLaunch, fault.Sentence(err))
		}
	})
}

func say(out io.Writer, notices ...string) {
	for _, notice := range notices {
		fmt.Fprintf(out, "tyba-sidecar: %s\n", text.Line(notice))
	}
}

func (h *handle) runInteractive(ctx context.Context, j job, server *terminal.Server) (int, error) {
	waits := !j.Launch.NoWait && store.Held(h.folder.SetupLock())
	if waits {
		if err := h.showSetup(ctx, server); err != nil {
			return 0, err
		}
	}
	l, err := h.prepareAgent(ctx, j.Launch, true)
	if err != nil {
		return 0, err
	}
	if tail := h.record.Setup.Tail; tail != "" && !waits { // setup failed unseen
		fmt.Fprintln(server, strings.TrimSpace(tail))
	}
	say(server, h.record.AllNotices()...)
	tty := server.TTY()
	started, err := l.start(ctx, process.Command{Argv: l.plan.Argv, Stdin: tty, Stdout: tty, Stderr: tty, Terminal: tty})
	if err != nil {
		return 0, err
	}
	defer started.finish()
	defer context.AfterFunc(ctx, func() { started.Stop(host.Grace) })()
	code, err := server.Run(started)
	if ctx.Err() != nil && code == 128+int(syscall.SIGHUP) { // a stop hangs the terminal up as well
		code = ExitStopped
	}
	return code, err
}

// showSetup returns when setup has ended, or the user will not wait for it.
func (h *handle) showSetup(ctx context.Context, server *terminal.Server) error {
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
	err := h.log(false).Follow(following, store.Released(h.folder.SetupLock()), server)
	if errors.Is(context.Cause(following), errStartNow) {
		return nil
	}
	return err
}
