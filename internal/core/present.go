package core

import (
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// present is a record as the CLI and the editors see it.
func present(record session.Record) api.Session {
	s := api.Session{
		Name: record.Name, ID: record.ID, Repo: record.Repo.Checkout, Path: record.Path, Branch: record.Branch,
		Base: record.Base, Port: record.Port, CreatedAt: record.CreatedAt, Setup: record.Setup, Agent: record.Agent,
		Notices: record.AllNotices(), PR: record.PR, Untrusted: record.Untrusted, Removed: record.Phase != session.Ready,
		SetupLast: record.SetupLast,
	}
	if s.Removed {
		s.Notices = append([]string{}, record.Notices[session.AboutRemoval]...)
		s.Actions = []api.Action{api.ActionRestore}
		if record.Removal != nil && record.Removal.Abandoned {
			s.Actions = []api.Action{}
		}
	} else if err := (worktree.Worktree{Repo: record.Repo, Path: record.Path}).Intact(record.Name); err != nil {
		s.Notices = append(s.Notices, fault.Sentence(err))
		s.Actions = []api.Action{api.ActionRemove}
	} else {
		s.Actions = actions(record)
	}
	return s
}

func actions(record session.Record) (offered []api.Action) {
	offer := func(when bool, actions ...api.Action) {
		if when {
			offered = append(offered, actions...)
		}
	}
	active, settingUp := record.AgentActive(), record.Setup.State == api.SetupRunning
	offer(active && hasTerminal(record.Agent.Kind), api.ActionAttach)
	offer(record.Untrusted, api.ActionTrust)
	offer(!active, api.ActionStart)
	offer(!active && (settingUp || setupFellShort(record.Setup.State)), api.ActionStartNoWait)
	offer(!active && len(record.Conversations) > 0, api.ActionResume)
	offer(active || settingUp || record.ScriptRan || record.CommandRan, api.ActionStop)
	offer(true, api.ActionOpen, api.ActionDiff, api.ActionMerge)
	offer(!active, api.ActionRepair)
	offer(record.Agent.Kind != "" && !hasTerminal(record.Agent.Kind), api.ActionAgentLog)
	offer(record.Setup.State != api.SetupNone && record.Setup.State != api.SetupNeedsApproval || record.CommandRan, api.ActionSetupLog)
	offer(len(record.Versions) > 0, api.ActionReview)
	offer(settingUp, api.ActionCancelSetup)
	offer(!settingUp && !record.Untrusted, api.ActionRunSetup)
	offer(true, api.ActionRemove)
	return offered
}

func hasTerminal(kind api.Kind) bool { return kind == api.Interactive || kind == api.Resumed }
