package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/logfile"
	"tyba-sidecar/internal/core/data/redact"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/host"
	"tyba-sidecar/internal/core/input/consent"
	"tyba-sidecar/internal/core/input/setup"
	"tyba-sidecar/internal/core/text"
)

// tailLength is how much of a log the report of a failure holds.
const tailLength = 400

// scriptRun is one setup or teardown, within its host.
type scriptRun struct {
	h        *handle
	masks    *redact.Source
	recorder *logfile.Recorder
	started  []running
	confined bool // the last step was
	result   api.Setup
	notices  []string
}

// runScripts copies the included files, then runs steps until one fails. An
// error in planning them is reported in the same way as one in running them.
func (h *handle) runScripts(ctx context.Context, planning error, include bool, steps []setup.Step) *scriptRun {
	run := &scriptRun{h: h, masks: h.runMasks()}
	var err error
	if run.recorder, err = h.log(false).Record(run.masks); err != nil {
		run.result = api.Setup{State: api.SetupFailed, Tail: fault.Sentence(err)}
		return run
	}
	config, _ := h.repoConfig(h.record)
	settings, _ := h.settings() // no handle is made if they are broken
	timeout := cmp.Or(config.Setup.Timeout, settings.Setup.Timeout)
	earlier := h.log(false).Tail(tailLength) // teardown shares setup's log
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	code, err := 0, planning
	if err == nil && include {
		err = run.include(limited)
	}
	for _, step := range steps {
		if err == nil && code == 0 {
			code, err = run.step(limited, step)
		}
	}
	run.result = api.Setup{State: api.SetupFailed, ExitCode: &code, Ahead: h.record.Phase == session.Ahead}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		run.result.State, run.result.ExitCode = api.SetupTimedOut, nil
		run.notices = append(run.notices, fmt.Sprintf("it was ended after %s; setup.timeout in %s sets another limit", timeout, api.ConfigPath))
	case errors.Is(err, context.Canceled):
		run.result.State, run.result.ExitCode = api.SetupCancelled, nil
	case err != nil:
		run.result.ExitCode = nil
		fmt.Fprintf(run.recorder.Input, "tyba-sidecar: %s\n", fault.Sentence(err))
	case code == 0:
		run.result.State = api.SetupSucceeded
	}
	if run.result.State != api.SetupSucceeded {
		run.stop()
	}
	if err := run.recorder.Flush(); err != nil {
		run.notices = append(run.notices, "the log is incomplete: "+fault.Sentence(err))
	}
	if run.result.State != api.SetupSucceeded {
		own := h.log(false).Tail(2 * tailLength)
		if _, after, found := strings.Cut(own, earlier); found {
			own = after
		}
		run.result.Tail = text.Last(own, tailLength)
		run.result.Denied = code != 0 && err == nil && run.confined && sandbox.LooksDenied(h.log(false).Tail(10*tailLength))
	}
	return run
}

func (run *scriptRun) include(ctx context.Context) error {
	const named = 5
	skipped, err := run.h.tree.Include(ctx, run.recorder.Input)
	if len(skipped) > named {
		skipped = append(skipped[:named], fmt.Sprintf("%d more files were not copied", len(skipped)-named))
	}
	run.notices = append(run.notices, skipped...)
	if err != nil {
		return err
	}
	return run.h.update(func(record *session.Record) { record.Included = true })
}

func (run *scriptRun) step(ctx context.Context, step setup.Step) (int, error) {
	h := run.h
	l, err := h.prepare(ctx, purpose{fullAccess: step.FullAccess})
	if err != nil {
		return 0, err
	}
	run.masks.Add(l.secrets...)
	run.notices, run.confined = append(run.notices, l.notices...), l.policy != nil
	if !step.Own {
		// Scripts find the root as "$(dirname "$0")/..", also those that are not committed yet.
		_ = os.Mkdir(filepath.Join(h.record.Path, consent.Folder), 0o777)
	}
	command, err := step.Command(h.folder.Launcher())
	if err == nil {
		defer command.Stdin.Close()
		err = h.updateIf(func(record *session.Record) error {
			// An agent may have been started early, since the user was last asked.
			h.record = *record
			if h.needsConfirming(step) {
				return h.unconfirmed(step)
			}
			if record.AgentActive() { // it works on, so a confirmation is good for one run
				record.Confirmed = slices.DeleteFunc(record.Confirmed, func(digest string) bool { return digest == step.Digest })
			}
			record.ScriptRan, record.CommandRan = record.ScriptRan || !step.Own, record.CommandRan || step.Own
			return ctx.Err()
		})
	}
	if err != nil {
		l.close()
		return 0, err
	}
	command.Stdout, command.Stderr = run.recorder.Input, run.recorder.Input
	started, err := l.start(ctx, command)
	if err != nil {
		return 0, err
	}
	run.started = append(run.started, started)
	defer context.AfterFunc(ctx, run.stop)() // an earlier step's servers share the one grace period
	code, err := started.wait(ctx)
	if h.record.Phase == session.Ready {
		_, _ = h.publish(ctx) // the session's notices say if this fails
	}
	return code, err
}

func (run *scriptRun) stop() {
	var group sync.WaitGroup
	for _, started := range run.started {
		group.Go(func() { started.Stop(host.Grace) })
	}
	group.Wait()
}

// linger returns when all that the scripts started has ended, or has been ended.
func (run *scriptRun) linger(ctx context.Context) {
	defer context.AfterFunc(ctx, run.stop)()
	for _, started := range run.started {
		started.finish()
	}
	if run.recorder != nil {
		_ = run.recorder.Flush() // nobody is left to tell
	}
}
