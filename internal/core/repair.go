package core

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/session"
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
		return api.Session{}, fault.New(fault.Invalid, "a repair needs a check").WithHint("name a command that fails now, such as --check 'npm test'")
	}
	h, err := r.findIntact(p.Session)
	if err != nil {
		return api.Session{}, err
	}
	request := api.Launch{Agent: p.Agent, Command: p.Command, Headless: true, Prompt: repairPrompt, Check: p.Check, Attempts: p.Attempts}
	_, err = h.startAgent(job{Launch: request, Kind: api.Repair}, false)
	return h.present(h.record), err
}

// repair returns the status of the last check.
func (run *logged) repair(ctx context.Context, request api.Launch) (int, error) {
	h, attempts := run.h, cmp.Or(request.Attempts, defaultAttempts)
	defer run.recorder.Flush()
	if err := h.update(func(record *session.Record) { record.Agent.State = api.AgentRunning }); err != nil {
		return 0, err
	}
	for attempt := 1; ; attempt++ {
		announcement := "running the check: " + request.Check
		say(run.recorder.Input, announcement)
		code, err := run.run(ctx, api.Launch{Command: []string{"sh", "-c", request.Check}}, false)
		if err != nil {
			return code, err
		} else if code == 0 {
			say(run.recorder.Input, "the check passes")
			return 0, nil
		} else if attempt > attempts {
			return code, fault.New(fault.Failed, "the check still fails after %d attempts", attempts)
		}
		output := run.log.Tail(checkOutput)
		if start := strings.LastIndex(output, announcement); start >= 0 {
			output = output[start+len(announcement):]
		}
		request.Prompt, request.Resume = fmt.Sprintf(repairPrompt, code, request.Check, strings.TrimSpace(output)), false
		before, err := h.tree.Fingerprint(ctx)
		if err != nil {
			return code, err
		}
		say(run.recorder.Input, fmt.Sprintf("the check failed with status %d; attempt %d of %d", code, attempt, attempts))
		if _, err := run.run(ctx, request, true); err != nil {
			return code, err
		}
		if after, err := h.tree.Fingerprint(ctx); err != nil {
			return code, err
		} else if after == before {
			// The fix may lie in ignored files, such as an install, so the check has the last word.
			if code, err = run.run(ctx, api.Launch{Command: []string{"sh", "-c", request.Check}}, false); code != 0 && err == nil {
				err = fault.New(fault.Failed, "the check still fails, and attempt %d changed nothing", attempt)
			}
			return code, err
		}
	}
}
