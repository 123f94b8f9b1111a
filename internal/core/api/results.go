package api

import "time"

// RepoSettings are the user's own commands and grants for one repository.
type RepoSettings struct {
	Repo           string `json:"repo"`
	SetupScript    string `json:"setupScript"`
	TeardownScript string `json:"teardownScript"`
	FullAccess     bool   `json:"fullAccess"` // the two commands run outside the sandbox
	Credentials    bool   `json:"credentials"`
}

// Choices are what a form for a new session can offer. Defaults come first.
type Choices struct {
	Name     string   `json:"name"`     // a free name
	Head     string   `json:"head"`     // what the checkout has checked out: the default base
	Branches []string `json:"branches"` // the most recently changed
	Agents   []string `json:"agents"`   // those that are installed
}

// Log is a whole log, masked and plain.
type Log struct {
	Text string `json:"text"`
}

// Environment explains a launch's variables without their values.
type Environment struct {
	Agent     string     `json:"agent"`
	Variables []Variable `json:"variables"`
	Notices   []string   `json:"notices"`
}

// Variable is a name and the layer that it comes from.
type Variable struct {
	Name     string `json:"name"`
	Origin   string `json:"origin"`            // baseline, managed, tools, login, allow or .env
	Withheld string `json:"withheld,omitzero"` // why it is not passed on from that layer
}

// ExecResult is the outcome of a command whose output was captured.
type ExecResult struct {
	ExitCode int      `json:"exitCode"`
	Output   string   `json:"output"` // stdout and stderr, masked and plain
	Notices  []string `json:"notices"`
}

// Diff lists all that a session changed, uncommitted and untracked work too.
type Diff struct {
	Base  string     `json:"base"` // the commit that it is compared with
	Path  string     `json:"path"` // the worktree
	Files []DiffFile `json:"files"`
}

// DiffFile is one changed file.
type DiffFile struct {
	Path    string `json:"path"`
	Status  string `json:"status"` // added, modified, deleted or renamed
	OldPath string `json:"oldPath,omitzero"`
}

// BaseFile is a file as it was in the commit that a Diff compares with.
type BaseFile struct {
	Content string `json:"content"`
	Binary  bool   `json:"binary,omitzero"` // binary or too large, so Content is empty
}

// Merge is the outcome of a merge.
type Merge struct {
	Into    string   `json:"into"`
	Commit  string   `json:"commit"`
	Notices []string `json:"notices"`
}

// Prune says what went, or would go, and why the rest stays.
type Prune struct {
	Removed []Verdict `json:"removed"`
	Kept    []Verdict `json:"kept"`
}

// Verdict is a session's name and the reason for its fate.
type Verdict struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Warm reports the spare worktrees that are ready.
type Warm struct {
	Spares  int      `json:"spares"`
	Ahead   bool     `json:"ahead"` // setup has run in them
	Notices []string `json:"notices"`
}

// Check is one finding of doctor.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitzero"`
}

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

// Timer says whether the user's crontab runs what is due.
type Timer struct {
	Installed bool   `json:"installed"`
	Line      string `json:"line,omitzero"`
}
