package core

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/logfile"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
)

// captured is what the host of a Capture sends back.
type captured struct {
	Result api.ExecResult
	Error  *fault.Error
}

// Capture is Exec for a caller with no terminal to lend. The command has a host
// of its own, and its output comes back masked.
func (r *Repo) Capture(ctx context.Context, p api.ExecParams) (api.ExecResult, error) {
	h, err := r.findForExec(p)
	if err != nil {
		return api.ExecResult{}, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return api.ExecResult{}, err
	}
	defer reader.Close()
	run, err := h.spawn(job{Role: roleExec, Launch: api.Launch{Command: p.Command, NoWait: p.NoWait}}, writer)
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
	if !request.NoWait && store.Await(ctx, h.folder.SetupLock()) != nil {
		return api.ExecResult{ExitCode: ExitStopped, Notices: []string{}}, nil
	}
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
