package core

import (
	"slices"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
)

// Failure says why a session's last run, its agent's or else its setup's, did
// not succeed. It is nil if it did.
func Failure(s api.Session) error {
	switch agent := s.Agent; {
	case s.SetupLast || agent.State == api.AgentNone:
		return SetupFailure(s)
	case agent.State == api.AgentInterrupted:
		return fault.New(fault.Failed, "the host of %q was killed while its agent ran", s.Name).
			WithHint("`tyba-sidecar resume %s` continues", s.Name)
	case agent.ExitCode != nil && *agent.ExitCode != 0:
		return fault.New(fault.Failed, "the agent in %q exited with status %d", s.Name, *agent.ExitCode)
	}
	return nil
}

// SetupFailure is the same for setup alone.
func SetupFailure(s api.Session) error {
	if !setupFellShort(s.Setup.State) {
		return nil
	}
	failure := fault.New(fault.Failed, "%s in %q", setupShortfall(s.Setup.State), s.Name)
	if s.Setup.State == api.SetupNeedsApproval {
		return failure.WithHint("at a terminal, `tyba-sidecar setup %s` shows the script, asks, and runs it", s.Name)
	}
	return failure.WithHint("`tyba-sidecar logs %s` shows its log, and `tyba-sidecar setup %[1]s` runs it again", s.Name)
}

// setupFellShort reports whether setup was due and has not succeeded.
func setupFellShort(state api.SetupState) bool {
	return !slices.Contains([]api.SetupState{api.SetupNone, api.SetupRunning, api.SetupSucceeded}, state)
}

func setupShortfall(state api.SetupState) string {
	switch state {
	case api.SetupNeedsApproval:
		return "setup needs approval and has not run"
	case api.SetupCancelled, api.SetupInterrupted:
		return "setup was " + string(state)
	default:
		return "setup " + strings.ReplaceAll(string(state), "-", " ")
	}
}
