package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/text"
)

func (a *app) showSession(s api.Session, err error) error {
	if err == nil {
		defer notifyOf(s)
	}
	return show(a, s, err, func(s api.Session) {
		table([][]string{
			{"name", s.Name}, {"path", s.Path}, {"branch", s.Branch}, {"port", strconv.Itoa(s.Port)},
			{"setup", string(s.Setup.State)}, {"agent", agentState(s.Agent)}, {"state", s.Summary.Text},
		})
		printTail(os.Stdout, s.Setup)
	})
}

// agentState lists the agent's members, for scripts to match. A person reads the summary.
func agentState(agent api.Agent) string {
	state := string(agent.State)
	switch {
	case agent.State == api.AgentNone:
		return state
	case agent.Activity == api.Attention:
		state += ", NEEDS ATTENTION"
	case agent.Activity != "":
		state += ", " + string(agent.Activity)
	case agent.Outcome == api.Stopped:
		state = "stopped"
	case agent.ExitCode != nil && *agent.ExitCode != 0:
		state += fmt.Sprint(" ", *agent.ExitCode)
	}
	return fmt.Sprintf("%s (%s)", state, agent.Name)
}

func printTail(out *os.File, setup api.Setup) {
	for line := range strings.Lines(text.Visible(setup.Tail)) {
		fmt.Fprintln(out, paint(out, faint, "│"), strings.TrimSuffix(line, "\n"))
	}
}
