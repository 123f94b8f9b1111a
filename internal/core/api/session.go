package api

import "time"

// Session is one task: a worktree, its setup and its agent.
type Session struct {
	Name      string    `json:"name"`
	ID        string    `json:"id"` // TYBA_SESSION_ID
	Repo      string    `json:"repo"`
	Path      string    `json:"path"`
	Branch    string    `json:"branch"`
	Base      string    `json:"base"`
	Port      int       `json:"port"`
	CreatedAt time.Time `json:"createdAt"`
	Setup     Setup     `json:"setup"`
	Agent     Agent     `json:"agent"`
	Notices   []string  `json:"notices"`
	Actions   []Action  `json:"actions"`
	PR        int       `json:"pr,omitzero"`
	Untrusted bool      `json:"untrusted,omitzero"` // a pull request that the user has not confirmed
	Removed   bool      `json:"removed,omitzero"`
	SetupLast bool      `json:"-"` // setup has run since the agent last ended
	Status    *Status   `json:"status,omitzero"`
}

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
}

// AgentState is how far the agent has come.
type AgentState string

// The states of an agent. A waiting one starts when setup ends.
const (
	AgentNone        AgentState = "none"
	AgentWaiting     AgentState = "waiting"
	AgentRunning     AgentState = "running"
	AgentExited      AgentState = "exited"
	AgentInterrupted AgentState = "interrupted"
)

// Kind is the way an agent was launched.
type Kind string

// The kinds of launch. The first two have a terminal; the rest have a log.
const (
	Interactive Kind = "interactive"
	Resumed     Kind = "resumed"
	Headless    Kind = "headless"
	Scheduled   Kind = "scheduled"
	Repair      Kind = "repair"
)

// Activity is what a running agent appears to be doing.
type Activity string

// Attention follows a bell or a terminal notification, and lasts until a key is typed.
const (
	Working   Activity = "working"
	Idle      Activity = "idle"
	Attention Activity = "attention"
)

// Agent is the last launch of a session's agent.
type Agent struct {
	State    AgentState `json:"state"`
	Name     string     `json:"name,omitzero"`
	Kind     Kind       `json:"kind,omitzero"`
	Activity Activity   `json:"activity,omitzero"`
	ExitCode *int       `json:"exitCode,omitzero"`
}

// Action is something that can be done to a session in its present state, so
// that an editor's menus need no rules of their own.
type Action string

// The actions.
const (
	ActionAttach      Action = "attach"
	ActionStart       Action = "start"
	ActionStartNoWait Action = "startNoWait"
	ActionResume      Action = "resume"
	ActionRepair      Action = "repair"
	ActionStop        Action = "stop"
	ActionReview      Action = "review"
	ActionTrust       Action = "trust"
	ActionRunSetup    Action = "runSetup"
	ActionCancelSetup Action = "cancelSetup"
	ActionSetupLog    Action = "setupLog"
	ActionAgentLog    Action = "agentLog"
	ActionOpen        Action = "open"
	ActionDiff        Action = "diff"
	ActionMerge       Action = "merge"
	ActionRemove      Action = "remove"
	ActionRestore     Action = "restore"
)

// Status compares a session with the branch that it came from.
type Status struct {
	Changed int `json:"changed"` // uncommitted files
	Ahead   int `json:"ahead"`
	Behind  int `json:"behind"`
}

// Output is text that setup or a headless agent wrote, masked and plain.
type Output struct {
	Repo    string `json:"repo"`
	Session string `json:"session"`
	Text    string `json:"text"`
	Agent   bool   `json:"agent,omitzero"`
}

// Event is one change that a watcher saw. Exactly one field is set.
type Event struct {
	Consent *Review
	Session *Session
	Output  *Output
	Notice  string // for the user, such as why changes are now polled for
}
