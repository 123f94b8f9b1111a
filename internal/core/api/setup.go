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

// App is the last run of a session's .tyba/run.sh.
type App struct {
	Running  bool      `json:"running"`
	Outcome  Outcome   `json:"outcome,omitzero"` // set once it has ended
	ExitCode *int      `json:"exitCode,omitzero"`
	Tail     string    `json:"tail,omitzero"` // after a failure, the log's last 400 characters
	Since    time.Time `json:"since"`
}

// RunParams starts a session's app, or stops it.
type RunParams struct {
	SessionParams
	Stop              bool `json:"stop,omitzero"`
	ConfirmFullAccess bool `json:"confirmFullAccess,omitzero"`
}

// LogParams chooses a log. The default is that of setup and teardown.
type LogParams struct {
	SessionParams
	Agent bool `json:"agent,omitzero"` // the last headless run's
	Run   bool `json:"run,omitzero"`   // the app's
	Check bool `json:"check,omitzero"` // that of the check before the last merge
}

// Log is a whole log, masked and plain.
type Log struct {
	Text string `json:"text"`
}
