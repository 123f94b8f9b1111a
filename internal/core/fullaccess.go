package core

import (
	"slices"

	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/input/setup"
)

// confirm checks that steps may start, and returns the confirmations to record.
// Once an agent has run, the files that a script calls may be the agent's, so
// an earlier grant of full access is not enough.
func (h *handle) confirm(steps []setup.Step, confirming bool) ([]string, error) {
	confirmed := slices.Clone(h.record.Confirmed)
	for _, step := range steps {
		switch {
		case !step.FullAccess:
			if err := h.checkSandbox(); err != nil {
				return nil, err
			}
		case confirming:
			confirmed = append(confirmed, step.Digest)
		case h.needsConfirming(step):
			return nil, h.unconfirmed(step)
		}
	}
	return confirmed, nil
}

func (h *handle) needsConfirming(step setup.Step) bool {
	return step.FullAccess && h.sandboxed() && h.record.Touched && !slices.Contains(h.record.Confirmed, step.Digest)
}

func (h *handle) unconfirmed(step setup.Step) error {
	return fault.New(fault.ConfirmFullAccess, "%s would run outside the sandbox, and an agent may have changed the files that it calls", step.Name).
		WithHint("look at `tyba-sidecar diff %s`, then run this again with --full-access", h.record.Name)
}
