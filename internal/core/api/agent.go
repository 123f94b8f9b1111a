package api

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
	Outcome  Outcome    `json:"outcome,omitzero"` // set once it has exited
	ExitCode *int       `json:"exitCode,omitzero"`
}

// Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Stopped   Outcome = "stopped" // the user ended it, whatever its exit status was
)

// Launch describes a run of an agent.
type Launch struct {
	Agent    string   `json:"agent,omitzero"`
	Prompt   string   `json:"prompt,omitzero"`
	Command  []string `json:"command,omitzero"`
	Headless bool     `json:"headless,omitzero"`
	Resume   bool     `json:"resume,omitzero"`
	NoWait   bool     `json:"noWait,omitzero"`
	Check    string   `json:"check,omitzero"` // after a headless run, repair until this passes
	Attempts int      `json:"attempts,omitzero"`
}

// StartParams launches an agent in a session.
type StartParams struct {
	SessionParams
	Launch
}

// ExecParams runs a command with the agent's environment and sandbox.
type ExecParams struct {
	SessionParams
	Command []string `json:"command"`
	NoWait  bool     `json:"noWait,omitzero"`
}

// ExecResult is the outcome of a command whose output was captured.
type ExecResult struct {
	ExitCode int      `json:"exitCode"`
	Output   string   `json:"output"` // stdout and stderr, masked and plain
	Notices  []string `json:"notices"`
}
