package summary

import (
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/text"
)

// lookAtAgent are the ways to see an agent. At most one suits a session at a time.
var lookAtAgent = []api.Action{api.ActionAttach, api.ActionPeek, api.ActionAgentLog}

// question is for a running agent that waits for the user.
func question(s api.Session) *draft {
	agent := s.Agent
	var d *draft
	switch {
	case agent.State != api.AgentRunning || agent.Activity != api.Attention:
		return nil
	case agent.Turn == api.TurnDone && (landed(s) || published(s)):
		return nil // Whoever took the work that far has seen it.
	case agent.Turn == api.TurnBlocked && agent.Message != "":
		d = say(api.LevelAttention, "asks: %s", agent.Message)
	case agent.Turn == api.TurnBlocked:
		d = say(api.LevelAttention, "asks a question")
	case agent.Turn == api.TurnDone:
		d = say(api.LevelAttention, "finished its turn")
	default:
		// It rang the bell, which does not say why.
		d = say(api.LevelAttention, "may need you")
	}
	d.then(s, lookAtAgent...)
	if agent.Turn == api.TurnDone {
		d.then(s, api.ActionDiff)
	}
	return d.telling("agent", agent.Since)
}

// activeAgent is for one that works, or that may: quiet is no proof that it has finished.
func activeAgent(s api.Session) *draft {
	agent := s.Agent
	switch {
	case agent.State != api.AgentRunning || agent.Turn == api.TurnDone:
		return nil
	case agent.Turn == "" && agent.Activity == api.Idle:
		return say(api.LevelQuiet, "quiet").then(s, lookAtAgent...)
	}
	d := say(api.LevelBusy, "working").then(s, lookAtAgent...)
	if agent.Queued > 0 {
		d.text += ", " + text.Count(agent.Queued, "prompt") + " queued"
	}
	d.since = agent.Since
	return d
}

func failedAgent(s api.Session) *draft {
	agent := s.Agent
	var d *draft
	switch {
	case s.SetupLast:
		return nil
	case agent.State == api.AgentInterrupted:
		d = say(api.LevelError, "interrupted").because("its host was killed while " + agent.Name + " ran")
	case agent.Outcome == api.Stopped || agent.ExitCode == nil || *agent.ExitCode == 0:
		return nil
	case agent.Check != "":
		d = say(api.LevelError, "check fails: %s", agent.Check)
	default:
		d = say(api.LevelError, "%s exited with status %d", agent.Name, *agent.ExitCode)
	}
	d.then(s, lookAtAgent...).offering(refusedHosts(s)...).then(s, api.ActionResume, api.ActionStart)
	return d.telling("agent "+string(agent.State), agent.Since)
}

// unseenEnd is for an agent that has exited well while the user was not looking.
func unseenEnd(s api.Session) *draft {
	if s.Agent.Outcome != api.Succeeded || !s.Agent.Unseen || s.SetupLast {
		return nil
	}
	d := landing(s)
	if d == nil {
		d = say(api.LevelSuccess, "finished").then(s, api.ActionDiff)
	}
	return d.because(s.Agent.Name+" has finished").then(s, lookAtAgent...).telling("agent exited", s.Agent.Since)
}

func quietAgent(s api.Session) *draft {
	switch agent := s.Agent; {
	case agent.State == api.AgentRunning:
		return say(api.LevelQuiet, "waits for a prompt").then(s, api.ActionAttach, api.ActionSend)
	case s.SetupLast || agent.State != api.AgentExited:
		return nil
	case agent.Outcome == api.Stopped:
		return say(api.LevelQuiet, "stopped").then(s, api.ActionResume, api.ActionStart)
	}
	return say(api.LevelSuccess, "finished").then(s, api.ActionDiff)
}
