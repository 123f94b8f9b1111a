package summary

import (
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
)

// Actions lists what can be done to a session in its present state.
func Actions(record session.Record) []api.Action {
	offered := []api.Action{}
	offer := func(when bool, actions ...api.Action) {
		if when {
			offered = append(offered, actions...)
		}
	}
	if record.Phase != session.Ready {
		offer(record.Phase == session.Closing, api.ActionSetupLog)
		offer(record.SetAside() && !record.Removal.Abandoned, api.ActionRestore)
		return offered
	}
	setup, kind := record.Setup.State, record.Agent.Kind
	active, settingUp := record.AgentActive(), setup == api.SetupRunning
	offer(active && kind.HasTerminal(), api.ActionAttach)
	offer(record.Untrusted, api.ActionTrust)
	offer(!active, api.ActionStart)
	offer(!active && (settingUp || FellShort(setup)), api.ActionStartNoWait)
	offer(!active && len(record.Conversations) > 0, api.ActionResume)
	offer(active || settingUp || record.SetupRan(), api.ActionStop)
	offer(true, api.ActionOpen, api.ActionDiff, api.ActionMerge)
	offer(!active, api.ActionRepair)
	offer(kind != "" && !kind.HasTerminal(), api.ActionAgentLog)
	offer(setup != api.SetupNone && setup != api.SetupNeedsApproval || record.CommandRan, api.ActionSetupLog)
	offer(len(record.Versions) > 0, api.ActionReview)
	offer(settingUp, api.ActionCancelSetup)
	offer(!settingUp && record.Rights().Setup, api.ActionRunSetup)
	offer(true, api.ActionRemove)
	return offered
}
