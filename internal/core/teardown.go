package core

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/input/setup"
)

// teardownSteps are what teardown would run now. Unapproved says why the
// repository's script is not among them; a notice, that setup was skipped.
func (h *handle) teardownSteps() (steps []setup.Step, notices []string, unapproved, err error) {
	own, err := h.own()
	record := h.record
	_, hasScript := record.Versions[api.SetupPath]
	scriptSkipped := record.Untrusted || hasScript && !record.ScriptRan
	allSkipped := record.Untrusted || (hasScript || own.SetupScript != "") && !record.ScriptRan && !record.CommandRan

	script, exists, unapproved := h.approved(record, api.TeardownPath)
	switch {
	case exists && scriptSkipped:
		notices, unapproved = append(notices, api.TeardownPath+" was skipped, because setup did not run"), nil
	case exists && unapproved == nil:
		steps = append(steps, setup.Script(script))
	}
	switch {
	case own.TeardownScript != "" && allSkipped:
		notices = append(notices, "your teardown command was skipped, because setup did not run")
	case own.TeardownScript != "":
		steps = append(steps, setup.Own("your teardown command", own.TeardownScript, own.FullAccess))
	}
	return steps, notices, unapproved, err
}

// planTeardown refuses, before anything is stopped, a removal that teardown would.
func (h *handle) planTeardown(ctx context.Context, p api.RemoveParams) ([]setup.Step, []string, error) {
	passedOver, err := h.renewTeardown(ctx)
	if err != nil {
		return nil, nil, err
	}
	steps, notices, unapproved, err := h.teardownSteps()
	notices = append(notices, passedOver...)
	if err != nil {
		return nil, nil, err
	} else if unapproved != nil && !p.Force {
		return nil, nil, fault.New(fault.NeedsApproval, "%q was not removed, because %v", h.record.Name, unapproved).
			WithHint("%s; --force removes the session without it", fault.From(unapproved).Hint)
	} else if unapproved != nil {
		notices = append(notices, "the teardown script did not run: "+unapproved.Error())
	}
	confirmed, err := h.confirm(steps, p.ConfirmFullAccess)
	if err != nil && p.Force {
		return nil, append(notices, "teardown did not run: "+err.Error()), nil
	}
	if err == nil && len(confirmed) > len(h.record.Confirmed) {
		err = h.update(func(record *session.Record) { record.Confirmed = confirmed })
	}
	return steps, notices, err
}

// renewTeardown takes up a newer script where the session has none, or one that
// has failed. The notice says that a newer one is not approved.
func (h *handle) renewTeardown(ctx context.Context) (notices []string, err error) {
	kept, has := h.record.Versions[api.TeardownPath]
	failed := h.record.Teardown != nil && h.record.Teardown.State != api.SetupSucceeded
	if has && !failed || !has && !store.Exists(filepath.Join(h.Path(), api.TeardownPath)) {
		return nil, nil
	}
	files, err := h.newestFiles(ctx)
	newest, exists := files.Find(api.TeardownPath)
	if err != nil || !exists || newest.SHA256 == kept.SHA256 {
		return nil, err
	}
	if _, approved := h.approvals.Lookup(api.TeardownPath, newest.SHA256); !approved {
		return []string{"a newer " + api.TeardownPath + " did not run, because it is not approved"}, nil
	}
	return nil, h.update(func(record *session.Record) {
		record.Versions[api.TeardownPath] = session.Version{SHA256: newest.SHA256}
	})
}

// tearDown runs teardown in a host, which a killed caller leaves to finish.
func (h *handle) tearDown(ctx context.Context) error {
	lock, err := store.Lock(context.Background(), h.folder.SetupLock())
	if err != nil {
		return err
	}
	if err := h.update(func(record *session.Record) { record.Teardown = nil }); err != nil {
		lock.Close()
		return err
	}
	run, err := h.spawn(job{Role: roleTeardown}, lock)
	if err != nil {
		return err
	}
	err = store.Await(ctx, h.folder.SetupLock())
	h.runs().Stop(run)
	if err != nil {
		return err
	}
	if _, err := h.current(); err != nil {
		return err
	}
	result := h.record.Teardown
	if result == nil {
		result = &api.Setup{State: api.SetupInterrupted}
	}
	if result.State == api.SetupSucceeded {
		return nil
	}
	outcome := string(result.State)
	if result.ExitCode != nil {
		outcome += fmt.Sprint(" with status ", *result.ExitCode)
	}
	failure := fault.New(fault.TeardownFailed, "teardown did not succeed (%s): %s", outcome, cmp.Or(strings.TrimSpace(result.Tail), "it printed nothing")).
		WithHint("`tyba-sidecar logs %s` shows all of it; --force removes the session all the same", h.record.Name)
	if result.Denied {
		failure.Hint += "; " + denialHint(h.record.Name)
	}
	return failure
}

func (h *handle) hostTeardown(ctx context.Context, lock *os.File) error {
	defer lock.Close()
	steps, _, _, err := h.teardownSteps() // approvals are checked again now that the bytes run
	run := h.runScripts(ctx, err, false, steps)
	run.stop()
	run.linger(ctx)
	return h.update(func(record *session.Record) { record.Teardown = &run.result })
}
