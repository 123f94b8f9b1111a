// Package summary words a session's state, and says what can be done next. It is
// the only place that does, so the CLI and the editors cannot disagree. It looks
// at nothing but its arguments.
package summary

import (
	"fmt"
	"slices"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
)

// Of summarises a session whose worktree is intact.
func Of(s api.Session) api.Summary {
	switch {
	case s.Removed:
		return removed(s)
	case s.Closing:
		return state(s, api.LevelBusy, "being removed")
	case s.Agent.State == api.AgentRunning:
		return runningAgent(s)
	case s.Agent.State == api.AgentWaiting:
		return state(s, api.LevelBusy, "setting up, then "+s.Agent.Name+" starts", api.ActionSetupLog)
	case s.Setup.State == api.SetupRunning:
		return state(s, api.LevelBusy, "setting up", api.ActionSetupLog)
	case s.Untrusted && s.Agent.State == api.AgentNone:
		return state(s, api.LevelAttention, "unconfirmed pull request", api.ActionDiff, api.ActionTrust)
	case FellShort(s.Setup.State) && (s.SetupLast || s.Agent.State == api.AgentNone):
		return shortSetup(s)
	case s.SetupLast || s.Agent.State == api.AgentNone:
		return state(s, api.LevelQuiet, "ready", api.ActionStart)
	}
	return endedAgent(s)
}

// Broken summarises a session that cannot be used until the user has mended it.
func Broken(what string, cause error) api.Summary {
	return api.Summary{Text: what, Level: api.LevelError, Next: fault.From(cause).Next}
}

// state makes a summary, with those of the next steps that the session allows.
func state(s api.Session, level api.Level, text string, next ...api.Action) api.Summary {
	summary := api.Summary{Text: text, Level: level}
	for _, action := range next {
		if slices.Contains(s.Actions, action) {
			summary.Next = append(summary.Next, action.On(s.Ref()))
		}
	}
	return summary
}

func removed(s api.Session) api.Summary {
	return state(s, api.LevelQuiet, "removed", api.ActionRestore)
}

func runningAgent(s api.Session) api.Summary {
	look := []api.Action{api.ActionAttach, api.ActionAgentLog}
	switch s.Agent.Activity {
	case api.Attention:
		return state(s, api.LevelAttention, "needs you", look...)
	case api.Idle:
		return state(s, api.LevelQuiet, "idle", look...)
	}
	return state(s, api.LevelBusy, "working", look...)
}

func shortSetup(s api.Session) api.Summary {
	summary := api.Summary{Text: Shortfall(s.Setup.State), Level: api.LevelError, Next: SetupOffers(s.Setup, s.Ref())}
	switch s.Setup.State {
	case api.SetupNeedsApproval:
		summary.Text, summary.Level = "setup needs approval", api.LevelAttention
	case api.SetupCancelled:
		summary.Level = api.LevelQuiet
	}
	return summary
}

func endedAgent(s api.Session) api.Summary {
	again := []api.Action{api.ActionResume, api.ActionStart}
	switch agent := s.Agent; {
	case agent.State == api.AgentInterrupted:
		return state(s, api.LevelError, "interrupted", again...)
	case agent.Outcome == api.Stopped:
		return state(s, api.LevelQuiet, "stopped", again...)
	case agent.ExitCode != nil && *agent.ExitCode != 0:
		text := fmt.Sprintf("%s exited with status %d", agent.Name, *agent.ExitCode)
		return state(s, api.LevelError, text, append([]api.Action{api.ActionAgentLog}, again...)...)
	}
	return state(s, api.LevelSuccess, "finished", api.ActionDiff)
}
