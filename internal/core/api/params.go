package api

// InRepo names a repository by any path within it or its worktrees.
type InRepo struct {
	Repo string `json:"repo,omitzero"`
}

// Dir is the path that was named, if any.
func (p InRepo) Dir() string { return p.Repo }

// SessionParams names a session.
type SessionParams struct {
	InRepo
	Session string `json:"session"`
}

// ReviewParams chooses whose files to review. The default is the checkout's.
type ReviewParams struct {
	InRepo
	Base    string `json:"base,omitzero"`
	Session string `json:"session,omitzero"`
}

// ApproveParams approves one file, if it still has the hash that was shown.
type ApproveParams struct {
	ReviewParams
	Path       string `json:"path"`
	SHA256     string `json:"sha256"`
	FullAccess bool   `json:"fullAccess,omitzero"`
}

// RevokeParams withdraws one approval or, without a hash, all of them.
type RevokeParams struct {
	InRepo
	SHA256 string `json:"sha256,omitzero"`
}

// CreateParams makes a session from at most one of Base, Branch and PR.
type CreateParams struct {
	InRepo
	Name   string `json:"name,omitzero"`
	Base   string `json:"base,omitzero"`
	Branch string `json:"branch,omitzero"`
	PR     int    `json:"pr,omitzero"`
}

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

// RepairParams runs an agent on a check's output until the check passes.
type RepairParams struct {
	SessionParams
	Check    string   `json:"check"`
	Attempts int      `json:"attempts,omitzero"`
	Agent    string   `json:"agent,omitzero"`
	Command  []string `json:"command,omitzero"`
}

// SetupParams runs setup again.
type SetupParams struct {
	SessionParams
	ConfirmFullAccess bool `json:"confirmFullAccess,omitzero"`
}

// RemoveParams removes a session.
type RemoveParams struct {
	SessionParams
	Force             bool `json:"force,omitzero"`
	ConfirmFullAccess bool `json:"confirmFullAccess,omitzero"`
}

// ListParams chooses which sessions to list.
type ListParams struct {
	InRepo
	All     bool `json:"all,omitzero"` // of every repository
	Status  bool `json:"status,omitzero"`
	Removed bool `json:"removed,omitzero"` // those that can be restored, instead
}

// LogParams chooses the setup log, or that of the last headless run.
type LogParams struct {
	SessionParams
	Agent bool `json:"agent,omitzero"`
}

// EnvParams asks for the environment that an agent would get.
type EnvParams struct {
	SessionParams
	Agent string `json:"agent,omitzero"`
}

// ExecParams runs a command with the agent's environment and sandbox.
type ExecParams struct {
	SessionParams
	Command []string `json:"command"`
	NoWait  bool     `json:"noWait,omitzero"`
}

// FileParams names a file of a session, relative to its worktree.
type FileParams struct {
	SessionParams
	Path string `json:"path"`
}

// MergeParams brings a session's work into the branch that it came from.
type MergeParams struct {
	SessionParams
	Squash bool `json:"squash,omitzero"`
}

// PruneParams removes what is finished.
type PruneParams struct {
	InRepo
	DryRun bool `json:"dryRun,omitzero"`
}

// UpdateRepoParams changes the fields that are present. "" clears a command.
type UpdateRepoParams struct {
	InRepo
	SetupScript    *string `json:"setupScript,omitzero"`
	TeardownScript *string `json:"teardownScript,omitzero"`
	FullAccess     *bool   `json:"fullAccess,omitzero"`
	Credentials    *bool   `json:"credentials,omitzero"`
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
