package api

// ListParams chooses which sessions to list.
type ListParams struct {
	InRepo
	All     bool `json:"all,omitzero"` // of every repository
	Status  bool `json:"status,omitzero"`
	Removed bool `json:"removed,omitzero"` // those that can be restored, instead
}

// Status compares a session with its target: the branch that its work is to land on.
type Status struct {
	Changed int `json:"changed"` // uncommitted files
	Ahead   int `json:"ahead"`
	Behind  int `json:"behind"`
	// Text words those three, as in "7 uncommitted · 1 ahead · 10 behind".
	Text string `json:"text"`
	// Operation is what git has in progress: rebase, merge, cherry-pick, revert, am or bisect.
	Operation string `json:"operation,omitzero"`
	// Merged says that the session has committed, and that all its commits have landed.
	Merged bool `json:"merged"`
	// Conflicts names the sessions, and the target, with which the work would conflict.
	Conflicts []string `json:"conflicts"`
	// ConflictFiles has the files at fault, for each name in Conflicts.
	ConflictFiles map[string][]string `json:"conflictFiles,omitzero"`
	// ConflictsWithTarget says that the session cannot land until it is updated.
	ConflictsWithTarget bool     `json:"conflictsWithTarget,omitzero"`
	Unresolved          []string `json:"unresolved,omitzero"` // the files on which Operation has stopped
	Head                string   `json:"head,omitzero"`       // the commit that the worktree is on
	Target              string   `json:"target,omitzero"`     // empty if the session came from no branch
	// TargetBehind counts the commits that the target lacks of its upstream, as last fetched.
	TargetBehind int `json:"targetBehind,omitzero"`
	// FailedCheck is the command that kept Head from landing, the last time that was tried.
	FailedCheck string `json:"failedCheck,omitzero"`
}

// Conflict is two sessions, or a session and then its target, whose work git could not merge.
type Conflict struct {
	Between []string `json:"between"`
	Files   []string `json:"files"`
}

// DiffParams chooses which of a session's changes to show.
type DiffParams struct {
	SessionParams
	Paths []string `json:"paths,omitzero"` // git's pathspecs, from the top of the worktree
	Turn  int      `json:"turn,omitzero"`  // only what this turn of the agent changed
}

// Diff lists all that a session changed, uncommitted and untracked work too.
type Diff struct {
	Base  string     `json:"base"` // the commit that it is compared with
	Path  string     `json:"path"` // the worktree
	Files []DiffFile `json:"files"`
	Head  string     `json:"head,omitzero"` // the commit that the worktree is on
	// Revision names all that was shown, uncommitted work too. A merge takes it as reviewed.
	Revision string `json:"revision,omitzero"`
}

// DiffFile is one changed file.
type DiffFile struct {
	Path    string `json:"path"`
	Status  string `json:"status"` // added, modified, deleted or renamed
	OldPath string `json:"oldPath,omitzero"`
	Added   int    `json:"added,omitzero"` // lines
	Deleted int    `json:"deleted,omitzero"`
	// Note words a change that two panes of text would not show, such as that of a mode.
	Note string `json:"note,omitzero"`
	// Opaque says that a side is not text that can be shown, so that Note is all there is to show.
	Opaque bool `json:"opaque,omitzero"`
}

// FileParams names a file of a session, relative to its worktree.
type FileParams struct {
	SessionParams
	Path  string `json:"path"`
	Turn  int    `json:"turn,omitzero"`  // of the diff of this turn of the agent
	After bool   `json:"after,omitzero"` // the new side, instead of the old
}

// BaseFile is a file as it was in the commit that a Diff compares with.
type BaseFile struct {
	Content string `json:"content"`
	Binary  bool   `json:"binary,omitzero"` // binary, not UTF-8 or too large, so Content is empty
}

// CommitParams commits all that is uncommitted in a session.
type CommitParams struct {
	SessionParams
	Message string `json:"message,omitzero"` // by default, the first line of the session's task
}

// Commit is the outcome of a commit.
type Commit struct {
	Commit  string   `json:"commit"`
	Files   []string `json:"files"` // empty if there was nothing to commit
	Notices []string `json:"notices"`
}

// AgentChoice names the agent that is to mend something. By default it is the session's own.
type AgentChoice struct {
	Agent   string   `json:"agent,omitzero"`
	Command []string `json:"command,omitzero"`
}

// UpdateParams brings a session up to date with its target.
type UpdateParams struct {
	SessionParams
	AgentChoice
	Merge    bool `json:"merge,omitzero"`    // merge the target in, instead of rebasing onto it
	Resolve  bool `json:"resolve,omitzero"`  // give each conflict to the agent
	Continue bool `json:"continue,omitzero"` // go on, now that the conflicts are resolved
	Abort    bool `json:"abort,omitzero"`    // give up what is in progress
}

// Update is the outcome of an update.
type Update struct {
	Target  string   `json:"target"`
	Commit  string   `json:"commit"`
	Changed bool     `json:"changed"` // false if it was up to date
	Notices []string `json:"notices"`
	Next    []Offer  `json:"next,omitzero"`
}

// MergeOptions say how work is to land.
type MergeOptions struct {
	Squash  bool   `json:"squash,omitzero"`
	Check   string `json:"check,omitzero"`   // a shell command that must pass on the result; by default merge.check
	NoCheck bool   `json:"noCheck,omitzero"` // do without merge.check
	Commit  bool   `json:"commit,omitzero"`  // first commit what is uncommitted
	Message string `json:"message,omitzero"` // of each commit that is made
	Remove  bool   `json:"remove,omitzero"`  // remove a session once it has landed
	Into    string `json:"into,omitzero"`    // a branch that becomes the target
	// ConfirmFullAccess lets a setup that has full access prepare the check, on what an agent wrote.
	ConfirmFullAccess bool `json:"confirmFullAccess,omitzero"`
}

// MergeParams brings a session's work into its target.
type MergeParams struct {
	SessionParams
	MergeOptions
	// Reviewed is the revision or the head of a Diff. A session that has changed since is refused.
	Reviewed string `json:"reviewed,omitzero"`
}

// Merge is the outcome of a merge.
type Merge struct {
	Into    string   `json:"into"`
	Commit  string   `json:"commit"`
	Notices []string `json:"notices"`
	Check   string   `json:"check,omitzero"`   // the command that passed
	Removed bool     `json:"removed,omitzero"` // the session is gone
}

// MergeQueueParams lands several sessions in turn.
type MergeQueueParams struct {
	InRepo
	MergeOptions
	Sessions []string          `json:"sessions"`
	Reviewed map[string]string `json:"reviewed,omitzero"` // as in MergeParams, by the entries of Sessions
}

// Landing is what became of one session of a queue.
type Landing struct {
	Merge
	Name    string   `json:"name"`
	ID      string   `json:"id,omitzero"`
	Landed  bool     `json:"landed"`
	Text    string   `json:"text"` // one line that says what happened
	Refusal *Refusal `json:"refusal,omitzero"`
}

// Refusal is an error as part of a result.
type Refusal struct {
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Hint    string   `json:"hint,omitzero"`
	Next    []Offer  `json:"next,omitzero"`
	Files   []string `json:"files,omitzero"`
}

// RepairParams runs an agent on a check's output until the check passes, or on
// what is wrong with the session's pull request.
type RepairParams struct {
	SessionParams
	AgentChoice
	Check    string `json:"check,omitzero"`
	Attempts int    `json:"attempts,omitzero"`
	Update   bool   `json:"update,omitzero"` // first bring the session up to date with its target
	PR       bool   `json:"pr,omitzero"`     // repair the pull request, instead of a check
	Watch    bool   `json:"watch,omitzero"`  // and again for each new failure
	// AllComments also passes on the comments of people who cannot write to the repository.
	AllComments bool `json:"allComments,omitzero"`
}
