package api

import "time"

// Session is one task: a worktree, its setup and its agent.
type Session struct {
	Name      string    `json:"name"`
	ID        string    `json:"id"`            // TYBA_SESSION_ID
	Task      string    `json:"task,omitzero"` // what its agent was first asked to do, masked
	Repo      string    `json:"repo"`
	Path      string    `json:"path"`
	Branch    string    `json:"branch"`
	Base      string    `json:"base"`
	Port      int       `json:"port"`
	CreatedAt time.Time `json:"createdAt"`
	Setup     Setup     `json:"setup"`
	Agent     Agent     `json:"agent"`
	Summary   Summary   `json:"summary"`
	Notices   []string  `json:"notices"`
	Actions   []Action  `json:"actions"`
	PR        int       `json:"pr,omitzero"`
	Untrusted bool      `json:"untrusted,omitzero"` // a pull request that the user has not confirmed
	Closing   bool      `json:"closing,omitzero"`   // it is being removed, and accepts no launch
	Removed   bool      `json:"removed,omitzero"`
	SetupLast bool      `json:"-"` // setup has run since the agent last ended
	Status    *Status   `json:"status,omitzero"`
}

// Ref returns what an Offer needs to name the session.
func (s Session) Ref() Ref { return Ref{Name: s.Name, ID: s.ID} }

// Summary is the one wording of a session's state. Every front end shows it as it is.
type Summary struct {
	Text  string  `json:"text"`
	Level Level   `json:"level"`
	Next  []Offer `json:"next,omitzero"` // what the user would do next, the likeliest first
}

// Level says how much a session's state matters to the user.
type Level string

// The levels, most urgent first. An editor alerts when a session reaches one of the first two.
const (
	LevelAttention Level = "attention" // it waits for the user
	LevelError     Level = "error"     // something has failed
	LevelBusy      Level = "busy"      // setup or an agent is at work
	LevelSuccess   Level = "success"   // its work is finished, or has landed
	LevelQuiet     Level = "quiet"     // nothing happens, and nothing is wrong
)

// InRepo names a repository by any path within it or its worktrees.
type InRepo struct {
	Repo string `json:"repo,omitzero"`
}

// Dir is the path that was named, if any.
func (p InRepo) Dir() string { return p.Repo }

// SessionParams names a session, by its name or its id. A name can pass to a later
// session, so a client that remembers a session sends its id.
type SessionParams struct {
	InRepo
	Session string `json:"session"`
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
