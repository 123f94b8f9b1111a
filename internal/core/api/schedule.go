package api

import "time"

// ScheduleSpec is what a user says of a schedule.
type ScheduleSpec struct {
	Name     string   `json:"name"`
	Cron     string   `json:"cron"`
	TimeZone string   `json:"timeZone,omitzero"`
	Prompt   string   `json:"prompt"`
	Agent    string   `json:"agent,omitzero"`
	Command  []string `json:"command,omitzero"`
	Base     string   `json:"base,omitzero"`
	Check    string   `json:"check,omitzero"`
}

// Schedule is a schedule with its next and last run.
type Schedule struct {
	ScheduleSpec
	Repo string       `json:"repo"`
	Next time.Time    `json:"next,omitzero"`
	Last *ScheduleRun `json:"last,omitzero"`
}

// RunResult is how a scheduled run went.
type RunResult string

// An unchanged run succeeded and left nothing to review, so its worktree went.
const (
	RunRunning     RunResult = "running"
	RunSucceeded   RunResult = "succeeded"
	RunUnchanged   RunResult = "unchanged"
	RunFailed      RunResult = "failed"
	RunSkipped     RunResult = "skipped"
	RunInterrupted RunResult = "interrupted"
)

// ScheduleRun is one firing.
type ScheduleRun struct {
	At      time.Time `json:"at"`
	Result  RunResult `json:"result"`
	Session string    `json:"session,omitzero"`
	Detail  string    `json:"detail,omitzero"`
}

// Timer says whether cron, or on macOS launchd, runs what is due.
type Timer struct {
	Installed bool   `json:"installed"`
	Line      string `json:"line,omitzero"`
}

// ScheduleParams names a schedule.
type ScheduleParams struct {
	InRepo
	Name string `json:"name"`
}

// AddScheduleParams makes a schedule.
type AddScheduleParams struct {
	InRepo
	ScheduleSpec
}
