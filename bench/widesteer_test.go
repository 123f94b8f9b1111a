//go:build bench

package bench

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

// steeringAndLanding times the commands for a session's agent, network and landing,
// in the two sessions that lifeOfATask has made, which are named after their front ends.
func (u user) steeringAndLanding(input string, e *editor.Editor) {
	u.Sh(`git init -q --bare ../remote; git remote add pushed ../remote; git config remote.pushDefault pushed; git push -q pushed HEAD`)
	edit := func(name string) { u.Sh(`date +%N >> "$1/$2.txt"`, u.path(name), name) }
	obeyed := func(name string) {
		testenv.Eventually(u.T, "the agent has written", func() bool {
			written, _ := filepath.Glob(filepath.Join(u.path(name), name+".turn"))
			return len(written) > 0
		})
	}
	started := func(name string) {
		editor.Call[any](e, "tyba/startAgent", editor.Object{"session": name, "agent": "plain"})
	}
	tookATurn := func(name string) {
		u.tyba("stop", name)
		u.tyba("start", name, "--headless", "--agent", "plain", "--prompt", "work")
	}
	var cli, rpc []string
	for _, step := range []struct {
		command, method string // NAME in a command stands for the session
		params          editor.Object
		before          func(name string)
	}{
		{"init", "init", nil, nil},
		{"network list NAME", "listNetwork", nil, nil},
		{"network allow example.test", "allowHost", editor.Object{"host": "example.test"}, nil},
		{"run NAME", "run", nil, nil},
		{"focus NAME", "focus", nil, nil},
		{"run NAME --stop", "run", editor.Object{"stop": true}, nil},
		{"send NAME --now >cli.turn", "send", editor.Object{"text": ">rpc.turn", "now": true}, started},
		{"peek NAME", "peek", nil, obeyed},
		{"turns NAME", "turns", nil, tookATurn},
		{"diff NAME --turn 1", "diff", editor.Object{"turn": 1}, nil},
		{"undo NAME", "undo", nil, nil},
		{"conflicts", "conflicts", nil, edit},
		{"commit NAME -m work", "commit", editor.Object{"message": "work"}, nil},
		{"update NAME", "update", nil, func(string) { u.advance() }},
		{"push NAME", "push", nil, nil},
		{"merge NAME --check true", "merge", editor.Object{"check": "true"}, nil},
	} {
		label := strings.NewReplacer(" NAME", "", " --now >cli.turn", "", " example.test", "", " -m work", "").Replace(step.command)
		prepare := func(name string) {
			if step.before != nil {
				step.before(name)
			}
			u.quiet()
		}
		prepare("cli")
		took := u.tyba(strings.Fields(strings.ReplaceAll(step.command, "NAME", "cli"))...)
		cli = append(cli, fmt.Sprint(label, " ", took.Milliseconds()))

		params := editor.Object{}
		if strings.Contains(step.command, "NAME") {
			params["session"] = "rpc"
		}
		maps.Copy(params, step.params)
		prepare("rpc")
		rpc = append(rpc, fmt.Sprint(label, " ", call(e, step.method, params).Milliseconds()))
	}
	figure(input+", steering and landing, CLI, in ms", "%s", strings.Join(cli, ", "))
	figure(input+", steering and landing, RPC, in ms", "%s", strings.Join(rpc, ", "))
}
