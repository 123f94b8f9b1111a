package e2e

import (
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
)

func TestAnAgentInATerminalIsGivenTheConflict(t *testing.T) {
	s := newSteered(t)
	// The agent runs what follows "do" in a prompt, and the prompt names this file.
	const file = "do sed -i 1d do*; sed -i '2,$d' do*"
	s.Sh(`echo base > "$1"; git add -A; git commit -qm base; tyba-sidecar update work; echo user > "$1"; git commit -qam user
		cd "$(tyba-sidecar path work)"; echo agent > "$1"; git commit -qam agent`, file)
	s.start()
	s.send(api.DeliveryBegan, "do hold")
	testenv.Contains(t, refused(s.User, "tyba-sidecar update work --resolve"), "the agent is at work")
	s.in("touch go")
	s.settled()
	s.Sh("tyba-sidecar update work --resolve --merge")
	testenv.Contains(t, s.in("cat heard"), "Git has stopped on conflicts")
	testenv.Equal(t, "the result", s.in("cat do*; git status --porcelain; git merge-base --is-ancestor main HEAD"), "agent")
	testenv.Equal(t, "the agent", s.agent().Kind, api.Interactive)
}
