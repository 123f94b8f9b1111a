package api

// ListParams chooses which sessions to list.
type ListParams struct {
	InRepo
	All     bool `json:"all,omitzero"` // of every repository
	Status  bool `json:"status,omitzero"`
	Removed bool `json:"removed,omitzero"` // those that can be restored, instead
}

// Status compares a session with the branch that it came from.
type Status struct {
	Changed int `json:"changed"` // uncommitted files
	Ahead   int `json:"ahead"`
	Behind  int `json:"behind"`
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

// FileParams names a file of a session, relative to its worktree.
type FileParams struct {
	SessionParams
	Path string `json:"path"`
}

// BaseFile is a file as it was in the commit that a Diff compares with.
type BaseFile struct {
	Content string `json:"content"`
	Binary  bool   `json:"binary,omitzero"` // binary or too large, so Content is empty
}

// MergeParams brings a session's work into the branch that it came from.
type MergeParams struct {
	SessionParams
	Squash bool `json:"squash,omitzero"`
}

// Merge is the outcome of a merge.
type Merge struct {
	Into    string   `json:"into"`
	Commit  string   `json:"commit"`
	Notices []string `json:"notices"`
}

// RepairParams runs an agent on a check's output until the check passes.
type RepairParams struct {
	SessionParams
	Check    string   `json:"check"`
	Attempts int      `json:"attempts,omitzero"`
	Agent    string   `json:"agent,omitzero"`
	Command  []string `json:"command,omitzero"`
}
