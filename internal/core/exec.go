package core

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/host"
	"tyba-sidecar/internal/core/logfile"
	"tyba-sidecar/internal/core/process"
	"tyba-sidecar/internal/core/session"
	"tyba-sidecar/internal/core/store"
	"tyba-sidecar/internal/core/terminal"
)

func (r *Repo) findForExec(ctx context.Context, p api.ExecParams, notify func(string)) (*handle, error) {
	if len(p.Command) == 0 {
		return nil, fault.New(fault.Invalid, "no command was given").WithHint("put it after --, as in `tyba-sidecar exec NAME -- npm test`")
	}
	h, err := r.findIntact(p.Session)
	if err != nil || p.NoWait || h.record.Setup.State != api.SetupRunning {
		return h, err
	}
	notify(fmt.Sprintf("waiting for setup; `tyba-sidecar logs %s --follow` shows it, and --no-wait does not wait", h.record.Name))
	return h, store.Await(ctx, h.folder.SetupLock())
}

// Exec runs a command in the foreground of this process, with the agent's
// environment and sandbox, and returns its exit status. This process is the
// command's host: stopping the session signals it.
func (r *Repo) Exec(ctx context.Context, p api.ExecParams, notify func(string)) (int, error) {
	h, err := r.findForExec(ctx, p, notify)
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
	l, err := h.prepareAgent(ctx, api.Launch{Command: p.Command}, false)
	if err != nil {
		return 0, err
	}
	for _, notice := range l.notices {
		notify(notice)
	}
	var started running
	code, err := terminal.Foreground(func(stdin, stdout, stderr, tty *os.File) (terminal.Job, error) {
		started, err = l.start(ctx, process.Command{Argv: l.plan.Argv, Stdin: stdin, Stdout: stdout, Stderr: stderr, Terminal: tty})
		return started, err
	})
	if started.Process != nil {
		started.finish()
	}
	if _, loadErr := h.current(); loadErr == nil {
		for _, notice := range h.record.Notices[session.AboutGit] {
			notify(notice)
		}
	}
	return code, err
}

// captured is what the host of a Capture sends back.
type captured struct {
	Result api.ExecResult
	Error  *fault.Error
}

// Capture is Exec for a caller with no terminal to lend. The command has a host
// of its own, and its output comes back masked.
func (r *Repo) Capture(ctx context.Context, p api.ExecParams) (api.ExecResult, error) {
	h, err := r.findForExec(ctx, p, func(string) {})
	if err != nil {
		return api.ExecResult{}, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return api.ExecResult{}, err
	}
	defer reader.Close()
	run, err := h.spawn(job{Role: roleExec, Launch: api.Launch{Command: p.Command}}, writer)
	if err != nil {
		return api.ExecResult{}, err
	}
	defer context.AfterFunc(ctx, func() { h.runs().Stop(run) })()
	var answer captured
	err = json.NewDecoder(reader).Decode(&answer)
	switch {
	case ctx.Err() != nil:
		return api.ExecResult{}, ctx.Err()
	case err != nil:
		return api.ExecResult{}, fault.New(fault.Failed, "the command's host was killed").WithHint("run it again")
	case answer.Error != nil:
		return api.ExecResult{}, answer.Error
	}
	return answer.Result, nil
}

func (h *handle) hostCapture(ctx context.Context, request api.Launch, reply *os.File) error {
	var answer captured
	var err error
	if answer.Result, err = h.capture(ctx, request); err != nil {
		answer.Error = fault.From(err)
	}
	return json.NewEncoder(reply).Encode(answer)
}

func (h *handle) capture(ctx context.Context, request api.Launch) (result api.ExecResult, err error) {
	dir, err := os.MkdirTemp(string(h.folder), "exec")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(dir)
	run, err := h.logTo(logfile.Log(filepath.Join(dir, "output.log")))
	if err != nil {
		return result, err
	}
	code, runErr := exitStatus(run.run(ctx, request, false))
	output, err := run.log.Text()
	return api.ExecResult{ExitCode: code, Output: output, Notices: append([]string{}, run.notices...)}, errors.Join(runErr, err)
}
