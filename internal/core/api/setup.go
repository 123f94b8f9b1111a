package api

import "time"

// SetupState is how far setup has come.
type SetupState string

// The states of setup.
const (
	SetupNone          SetupState = "none"
	SetupNeedsApproval SetupState = "needs-approval"
	SetupRunning       SetupState = "running"
	SetupSucceeded     SetupState = "succeeded"
	SetupFailed        SetupState = "failed"
	SetupTimedOut      SetupState = "timed-out"
	SetupCancelled     SetupState = "cancelled"
	SetupInterrupted   SetupState = "interrupted"
)

// Setup is the last run of a session's setup.
type Setup struct {
	State    SetupState `json:"state"`
	ExitCode *int       `json:"exitCode,omitzero"`
	Tail     string     `json:"tail,omitzero"`   // after a failure, the log's last 400 characters
	Denied   bool       `json:"denied,omitzero"` // the failure looks like the sandbox's doing
	Ahead    bool       `json:"ahead,omitzero"`  // it ran before the session was asked for
	Since    time.Time  `json:"since,omitzero"`  // when it ended
}

// SetupParams runs setup again.
type SetupParams struct {
	SessionParams
	ConfirmFullAccess bool `json:"confirmFullAccess,omitzero"`
}
