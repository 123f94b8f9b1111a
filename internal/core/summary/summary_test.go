package summary

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func shown(change func(*session.Record), status *api.Status) api.Session {
	record := session.Record{Name: "a", ID: "s1", Phase: session.Ready}
	record.Setup.State, record.Agent.State = api.SetupSucceeded, api.AgentNone
	change(&record)
	s := api.Session{Name: "a", ID: "s1", Setup: record.Setup, Agent: record.Agent, App: record.App, Status: status}
	s.Actions = Actions(record, s)
	Redo(&s)
	return s
}

func agent(a api.Agent) func(*session.Record) {
	a.Name, a.Kind, a.Since = "claude", api.Interactive, noon
	return func(record *session.Record) { record.Agent = a }
}

func exited(outcome api.Outcome, code int) func(*session.Record) {
	return agent(api.Agent{State: api.AgentExited, Outcome: outcome, ExitCode: &code})
}

func running(activity api.Activity, turn api.TurnState, message string) func(*session.Record) {
	return agent(api.Agent{State: api.AgentRunning, Activity: activity, Turn: turn, Message: message})
}

func setupIs(state api.SetupState) func(*session.Record) {
	return func(record *session.Record) { record.Setup.State = state }
}

func both(one, other func(*session.Record)) func(*session.Record) {
	return func(record *session.Record) { one(record); other(record) }
}

func TestEachStateHasOneWordingAndANextStep(t *testing.T) {
	ahead, failed := &api.Status{Ahead: 1}, setupIs(api.SetupFailed)
	inTurn := func(n int) func(*session.Record) {
		return agent(api.Agent{State: api.AgentRunning, Activity: api.Working, Turn: api.TurnWorking, Turns: n})
	}
	failedSince := func(record *session.Record) {
		record.Setup = api.Setup{State: api.SetupFailed, Since: noon.Add(time.Minute)}
	}
	for _, c := range []struct {
		change func(*session.Record)
		status *api.Status
		want   string
	}{
		{setupIs(api.SetupSucceeded), nil, "quiet: ready -> start"},
		{setupIs(api.SetupRunning), nil, "busy: setting up -> setupLog"},
		{setupIs(api.SetupInterrupted), nil, "error: setup was interrupted -> setupLog, told"},
		{setupIs(api.SetupCancelled), nil, "quiet: setup was cancelled -> setupLog"},
		{setupIs(api.SetupNeedsApproval), nil, "attention: setup needs approval -> review, told"},
		{exited(api.Stopped, 143), nil, "quiet: stopped -> start"},
		{exited(api.Failed, 143), nil, "error: claude exited with status 143 -> peek, told"},
		{exited(api.Succeeded, 0), nil, "success: finished -> diff"},
		{exited(api.Succeeded, 0), ahead, "success: ready to merge -> merge"},
		{running(api.Working, api.TurnWorking, ""), ahead, "busy: working -> attach"},
		{running(api.Attention, api.TurnBlocked, "rm \x1b[2J"), nil, "attention: asks: rm <U+001B>[2J -> attach, told"},
		{running(api.Attention, api.TurnDone, ""), ahead, "attention: finished its turn -> attach, told"},
		{running(api.Idle, api.TurnDone, ""), ahead, "success: ready to merge -> merge"},
		{running(api.Attention, api.TurnDone, ""), &api.Status{Merged: true}, "success: merged -> remove"},
		{both(failed, inTurn(1)), nil, "error: setup failed; claude runs without it -> setupLog, told"},
		{both(failed, inTurn(2)), nil, "busy: working -> attach"},
		{both(failedSince, inTurn(2)), nil, "error: setup failed; claude runs without it -> setupLog, told"},
		{both(setupIs(api.SetupCancelled), inTurn(1)), nil, "busy: working -> attach"},
		{both(failed, running(api.Attention, api.TurnBlocked, "")), nil, "attention: asks a question -> attach, told"},
		{both(failed, running(api.Idle, api.TurnDone, "")), &api.Status{Merged: true}, "success: merged -> remove"},
		// An agent that reports no turns is never shown as finished.
		{running(api.Idle, "", ""), ahead, "quiet: quiet -> attach"},
		{running(api.Attention, "", ""), nil, "attention: may need you -> attach, told"},
		{exited(api.Succeeded, 0), &api.Status{Operation: "rebase", Unresolved: []string{"f"}}, "attention: rebase stopped on 1 file -> resolve"},
		{exited(api.Succeeded, 0), &api.Status{Ahead: 1, Merged: true}, "success: merged -> remove"},
		{exited(api.Succeeded, 0), &api.Status{Ahead: 1, Conflicts: []string{"b"}}, "success: ready to merge; conflicts with b -> merge"},
		{exited(api.Succeeded, 0), &api.Status{Ahead: 1, FailedCheck: "make"}, "error: check fails: make -> updateAndRepair"},
	} {
		summary := shown(c.change, c.status).Summary
		got := fmt.Sprintf("%s: %s -> %s", summary.Level, summary.Text, summary.Next[0].Action)
		if summary.Alert != "" {
			got += ", told"
		}
		if got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestWhatNeedsTheUserComesFirst(t *testing.T) {
	held := shown(running(api.Attention, api.TurnDone, ""), nil)
	held.Network = []api.NetworkRequest{{Host: "a.test", Verdict: api.NetworkWaiting, At: noon.Add(time.Hour)}}
	orders := []string{Of(held).Order}
	for _, change := range []func(*session.Record){
		running(api.Attention, api.TurnBlocked, ""), exited(api.Failed, 1), running(api.Working, api.TurnWorking, ""),
	} {
		orders = append(orders, shown(change, nil).Summary.Order)
	}
	if !slices.IsSorted(orders) || len(slices.Compact(orders)) != 4 {
		t.Errorf("got %q", orders)
	}
}
