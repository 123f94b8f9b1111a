package core

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
)

const (
	defaultAttempts = 3
	// checkOutput is how many of a check's last characters the agent is given.
	checkOutput = 8000
)

const repairPrompt = `This check fails in the current folder, with exit status %d:

%s

Find the cause and fix it, so that the check passes. Do not weaken the check or its tests. Its output ended:

%s`

// Repair starts a host that runs a check and, while that fails, the agent.
func (r *Repo) Repair(_ context.Context, p api.RepairParams) (api.Session, error) {
	if strings.TrimSpace(p.Check) == "" {
		return api.Session{}, fault.New(fault.Invalid, "a repair needs a check").
			WithHint("name a command that fails now, such as --check 'npm test'")
	}
	h, err := r.findIntact(p.Session)
	if err != nil {
		return api.Session{}, err
	}
	request := api.Launch{Agent: p.Agent, Command: p.Command, Headless: true, Prompt: repairPrompt, Check: p.Check, Attempts: p.Attempts}
	_, err = h.startAgent(job{Launch: request, Kind: api.Repair}, false)
	return present(h.record), err
}

// repair returns the status of the last check.
func (run *logged) repair(ctx context.Context, request api.Launch) (int, error) {
	h, attempts := run.h, cmp.Or(request.Attempts, defaultAttempts)
	defer run.recorder.Flush()
	if err := h.update(func(record *session.Record) { record.Agent.State = api.AgentRunning }); err != nil {
		return 0, err
	}
	for made, stalled := 0, false; ; made++ {
		// Even an attempt that changed nothing is checked: a fix may lie in ignored files.
		code, output, err := run.check(ctx, request.Check)
		switch {
		case err != nil:
			return code, err
		case code == 0:
			say(run.recorder.Input, "the check passes")
			return 0, nil
		case stalled:
			return code, fault.New(fault.Failed, "the check still fails, and attempt %d changed nothing", made)
		case made == attempts:
			return code, fault.New(fault.Failed, "the check still fails after attempt %d of %[1]d", made)
		}
		say(run.recorder.Input, fmt.Sprintf("the check failed with status %d; attempt %d of %d", code, made+1, attempts))
		request.Prompt, request.Resume = fmt.Sprintf(repairPrompt, code, request.Check, output), false
		if stalled, err = run.attempt(ctx, request); err != nil {
			return code, err
		}
	}
}

// check returns the status of a command, and the end of its masked output.
func (run *logged) check(ctx context.Context, command string) (code int, output string, err error) {
	const announcement = "running the check: "
	say(run.recorder.Input, announcement+command)
	code, err = run.run(ctx, api.Launch{Command: []string{"sh", "-c", command}}, false)
	output = run.log.Tail(checkOutput)
	if start := strings.LastIndex(output, announcement); start >= 0 {
		_, output, _ = strings.Cut(output[start:], "\n")
	}
	return code, strings.TrimSpace(output), err
}

// attempt runs the agent, and reports whether it left the worktree as it was.
func (run *logged) attempt(ctx context.Context, request api.Launch) (stalled bool, err error) {
	before, err := run.h.tree.Fingerprint(ctx)
	if err != nil {
		return false, err
	}
	if _, err := run.run(ctx, request, true); err != nil {
		return false, err
	}
	after, err := run.h.tree.Fingerprint(ctx)
	return after == before, err
}
