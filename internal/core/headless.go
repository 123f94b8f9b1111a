package core

import (
	"cmp"
	"context"
	"errors"
	"os"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/confine/process"
	"tyba-sidecar/internal/core/data/logfile"
	"tyba-sidecar/internal/core/data/redact"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/input/setup"
)

// logged runs commands with no terminal, into one log.
type logged struct {
	h        *handle
	log      logfile.Log
	masks    *redact.Source
	recorder *logfile.Recorder
	notices  []string // of the last launch
}

func (h *handle) logTo(log logfile.Log) (*logged, error) {
	masks := h.runMasks()
	recorder, err := log.Record(masks)
	return &logged{h: h, log: log, masks: masks, recorder: recorder}, err
}

func (run *logged) run(ctx context.Context, request api.Launch, isAgent bool) (int, error) {
	l, err := run.h.prepareAgent(ctx, request, isAgent)
	if err != nil {
		return 0, err
	}
	run.masks.Add(l.secrets...)
	run.notices = l.notices
	var prompt *os.File
	if len(l.plan.Stdin) > 0 {
		if prompt, err = setup.Unnamed(string(run.h.folder), l.plan.Stdin); err != nil {
			l.close()
			return 0, err
		}
		defer prompt.Close()
	}
	out := run.recorder.Input
	started, err := l.start(ctx, process.Command{Argv: l.plan.Argv, Stdin: prompt, Stdout: out, Stderr: out})
	if err != nil {
		return 0, err
	}
	code, err := started.wait(ctx)
	started.finish()
	return code, errors.Join(err, run.recorder.Flush())
}

// hostHeadless is the host's side of a launch with no terminal. It holds lock
// until the result is stored, and returns why the run did not succeed.
func (h *handle) hostHeadless(ctx context.Context, j job, lock *os.File) error {
	defer lock.Close()
	if !j.Launch.NoWait {
		if err := store.Await(ctx, h.folder.SetupLock()); err != nil {
			return errors.Join(err, h.recordExit(0, err))
		}
		if _, err := h.current(); err != nil {
			return err
		} else if setupFellShort(h.record.Setup.State) {
			return h.giveUp(h.notSetUp(j.Kind))
		}
	}
	code, err := h.runHeadless(ctx, j)
	stored := h.recordExit(code, err)
	return cmp.Or(stored, err, Failure(present(h.record)))
}

// giveUp records that an agent which waited for setup never started.
func (h *handle) giveUp(reason error) error {
	return errors.Join(reason, h.update(func(record *session.Record) {
		record.Agent, record.SetupLast = api.Agent{State: api.AgentNone}, true
		record.AddNotice(session.AboutSetup, fault.Sentence(reason))
	}))
}

func (h *handle) runHeadless(ctx context.Context, j job) (int, error) {
	run, err := h.logTo(h.log(true))
	if err != nil {
		return 0, err
	}
	if j.Kind != api.Repair {
		if code, err := run.run(ctx, j.Launch, true); err != nil || code != 0 || j.Launch.Check == "" {
			return code, err
		}
	}
	return run.repair(ctx, j.Launch)
}
