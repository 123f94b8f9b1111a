package run

import (
	"slices"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/input/setup"
	"tyba-sidecar/internal/core/workspace"
)

// confirm checks that steps may start, and returns the confirmations to record.
// Once an agent has run, the files that a script calls may be the agent's, so
// an earlier grant of full access is not enough.
func confirm(s *workspace.Session, steps []setup.Step, confirming bool) ([]string, error) {
	confirmed := slices.Clone(s.Record.Confirmed)
	for _, step := range steps {
		var err error
		switch {
		case !step.FullAccess:
			err = s.Machine.CheckSandbox()
		case confirming:
			confirmed = append(confirmed, step.Digest)
		default:
			err = checkConfirmed(s, s.Record, step)
		}
		if err != nil {
			return nil, err
		}
	}
	return confirmed, nil
}

// checkConfirmed refuses a step that would leave the sandbox after an agent has
// worked in the session, unless the user has confirmed it since.
func checkConfirmed(s *workspace.Session, record session.Record, step setup.Step) error {
	if !step.FullAccess || !s.Sandboxed() || !record.Touched || slices.Contains(record.Confirmed, step.Digest) {
		return nil
	}
	const cause = "%s would run outside the sandbox, and an agent may have changed the files that it calls"
	return fault.New(fault.ConfirmFullAccess, cause, step.Name).
		WithHint("look at the changes, then confirm it (--full-access)").Offering(api.ActionDiff.On(record.Ref()))
}
