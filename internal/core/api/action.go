package api

import (
	"strings"

	"tyba-sidecar/internal/core/text"
)

// Action is something that the user can have the product do. A session lists
// those that suit its state, so that an editor's menus need no rules of their own.
type Action string

// The actions on a session.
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
	ActionForceRemove Action = "forceRemove"
	ActionRestore     Action = "restore"
	ActionFullAccess  Action = "fullAccess"
)

// The actions on a repository, or on the machine.
const (
	ActionList             Action = "list"
	ActionListAll          Action = "listAll"
	ActionListRemoved      Action = "listRemoved"
	ActionListSchedules    Action = "listSchedules"
	ActionRemoveSchedule   Action = "removeSchedule"
	ActionApprove          Action = "approve"
	ActionPrune            Action = "prune"
	ActionRelink           Action = "relink"
	ActionDoctor           Action = "doctor"
	ActionGrantCredentials Action = "grantCredentials"
)

// wording is how each front end names an action.
type wording struct {
	label   string // on an editor's button
	command string // after tyba-sidecar; NAME stands for the session, and ARG for the argument
	does    string // what the command does, as the rest of a sentence
}

var wordings = map[Action]wording{
	ActionAttach:      {"Show Agent", "attach NAME", "joins its terminal"},
	ActionStart:       {"Start Agent", "start NAME", "starts an agent"},
	ActionStartNoWait: {"Start Without Setup", "start NAME --no-wait", "starts the agent without setup"},
	ActionResume:      {"Resume Agent", "resume NAME", "continues its last conversation"},
	ActionRepair:      {"Repair", "repair NAME --check ARG", "has the agent work until the check passes"},
	ActionStop:        {"Stop", "stop NAME", "ends all that it runs"},
	ActionReview:      {"Review", "approve --session NAME", "shows the file, and asks"},
	ActionTrust:       {"Trust", "trust NAME", "confirms it"},
	ActionRunSetup:    {"Run Setup", "setup NAME", "runs setup again"},
	ActionCancelSetup: {"Cancel Setup", "setup NAME --cancel", "ends it"},
	ActionSetupLog:    {"Show Log", "logs NAME", "shows its log"},
	ActionAgentLog:    {"Show Agent Log", "logs NAME --agent --follow", "shows the agent's log"},
	ActionOpen:        {"Open Worktree", "path NAME", "prints its folder"},
	ActionDiff:        {"Show Changes", "diff NAME", "shows what it changed"},
	ActionMerge:       {"Merge", "merge NAME", "lands its commits"},
	ActionRemove:      {"Remove", "remove NAME", "removes the session"},
	ActionForceRemove: {"Remove Anyway", "remove NAME --force", "removes the session all the same"},
	ActionRestore:     {"Restore", "restore NAME", "brings it back"},
	ActionFullAccess:  {"Review for Full Access", "approve --session NAME --full-access", "lets the script run outside the sandbox"},

	ActionList:             {"Show Sessions", "list", "shows the sessions"},
	ActionListAll:          {"Show Sessions", "list --all", "shows those of every repository"},
	ActionListRemoved:      {"Show Removed Sessions", "list --removed", "shows those of the last 7 days"},
	ActionListSchedules:    {"Show Schedules", "schedule list", "shows the schedules"},
	ActionRemoveSchedule:   {"Remove Schedule", "schedule remove ARG", "deletes it"},
	ActionApprove:          {"Review", "approve", "shows the checkout's files, and asks"},
	ActionPrune:            {"Prune", "prune", "removes the merged sessions"},
	ActionRelink:           {"Reconnect", "relink", "reconnects a moved repository's sessions"},
	ActionDoctor:           {"Check Machine", "doctor", "checks this machine"},
	ActionGrantCredentials: {"Grant Credentials", "repo update --credentials", "lets sessions use your logins"},
}

// Ref names a session both ways: by name for a person, and by id for a program.
type Ref struct{ Name, ID string }

// Offer is an action proposed as the next step. An editor shows Label on a
// button and runs its own handler of Action; the CLI shows Command.
type Offer struct {
	Action   Action `json:"action"`
	Label    string `json:"label"`
	Command  string `json:"command"`
	Session  string `json:"session,omitzero"`  // the id of the session to act on
	Argument string `json:"argument,omitzero"` // what else the action needs, such as a schedule's name
}

// Offer proposes an action that needs no session.
func (a Action) Offer() Offer { return a.With(Ref{}, "") }

// On proposes an action on a session.
func (a Action) On(session Ref) Offer { return a.With(session, "") }

// With proposes an action that takes an argument. The session may be zero.
func (a Action) With(session Ref, argument string) Offer {
	placed := strings.NewReplacer("NAME", text.Quote(session.Name), "ARG", text.Quote(argument))
	return Offer{
		Action:   a,
		Label:    wordings[a].label,
		Command:  program + placed.Replace(wordings[a].command),
		Session:  session.ID,
		Argument: argument,
	}
}

const program = "tyba-sidecar "

// From makes the command work in any folder, by naming the one to run it from.
func (o Offer) From(dir string) Offer {
	o.Command = program + "-C " + text.Quote(dir) + " " + strings.TrimPrefix(o.Command, program)
	return o
}

// String words the offer for someone at a shell.
func (o Offer) String() string { return "`" + o.Command + "` " + wordings[o.Action].does }
