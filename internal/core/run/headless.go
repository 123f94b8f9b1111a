package run

import (
	"cmp"
	"context"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/summary"
	"tyba-sidecar/internal/core/workspace"
)

// HeadlessJob runs an agent with no terminal, into the agent's log.
type HeadlessJob struct{ AgentJob }

// Run implements workspace.Job.
func (j *HeadlessJob) Run(ctx context.Context, m *workspace.Machine) error {
	return j.Host(m, func(s *workspace.Session) error {
		_, err := j.Work(ctx, s)
		return err
	})
}

// Work waits for setup, runs the agent, stores the ending and lets go of the
// agent's lock. Failure says why the run did not succeed, and err why that could not be stored.
func (j *HeadlessJob) Work(ctx context.Context, s *workspace.Session) (failure, err error) {
	defer j.Lock.Close()
	if !j.Launch.NoWait {
		if err := store.Await(ctx, s.Folder.SetupLock()); err != nil {
			return err, endingOf(ctx, 0, err).store(s)
		}
		if err := s.Reload(); err != nil {
			return err, err
		} else if summary.FellShort(s.Record.Setup.State) {
			failure := notSetUp(s.Record, j.Kind)
			return failure, giveUp(s, failure)
		}
	}
	code, failure := j.runLogged(ctx, s)
	err = endingOf(ctx, code, failure).store(s)
	return cmp.Or(err, failure, summary.Failure(s.Present())), err
}

// giveUp records that an agent which waited for setup never started.
func giveUp(s *workspace.Session, reason error) error {
	return s.Update(func(record *session.Record) {
		record.Agent, record.SetupLast = api.Agent{State: api.AgentNone}, true
		record.AddNotice(session.AboutSetup, fault.Sentence(reason))
	})
}

func (j *HeadlessJob) runLogged(ctx context.Context, s *workspace.Session) (int, error) {
	logged, err := LogTo(s, s.Log(true))
	if err != nil {
		return 0, err
	}
	if j.Kind != api.Repair {
		if code, err := logged.Agent(ctx, j.Launch); err != nil || code != 0 || j.Launch.Check == "" {
			return code, err
		}
	}
	return logged.repair(ctx, j.Launch)
}
