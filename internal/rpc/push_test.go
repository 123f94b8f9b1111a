package rpc

import (
	"strings"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

func TestSchedulesArePushed(t *testing.T) {
	p := newProject(t, "")
	e := p.window()
	for _, command := range []string{"add nightly --cron @yearly --prompt work -- true", "remove nightly"} {
		p.Sh("tyba-sidecar schedule " + command)
		editor.Await(e, "tyba/schedulesChanged", func(changed api.InRepo) bool { return changed.Repo == p.Repo })
	}
}

func TestTheLossOfAWorktreeIsPushed(t *testing.T) {
	p := newProject(t, "")
	e := p.window()
	p.Sh(`rm -rf "$1"`, create(e, "s").Path)
	editor.Await(e, sessionChanged, func(s api.Session) bool { return s.Summary.Text == "its folder is missing" })
}

func TestTheAppsLogIsPushed(t *testing.T) {
	p := newProject(t, "")
	p.Write(api.RunPath, "echo serving; sleep 600\n")
	p.Approve()
	e := p.window()
	id := create(e, "s").ID
	do(e, "run", id)
	editor.Await(e, output, func(o api.Output) bool { return o.Run && o.ID == id && strings.Contains(o.Text, "serving") })
	editor.Call[api.Session](e, "tyba/run", object{"session": id, "stop": true})
	editor.Await(e, sessionChanged, func(s api.Session) bool { return s.App.Outcome == api.Stopped })
}

// asking is a plain editor that can put questions to its user.
func (p *project) asking() *editor.Editor {
	e := p.start()
	e.Initialize(p.Repo, object{"capabilities": object{"window": object{"showMessage": object{}}}})
	reviewOf(e)
	return e
}

func TestTheLensForFullAccessAsksFirst(t *testing.T) {
	p := newProject(t, "true\n")
	e := p.asking()
	e.Open(p.script, "true\n")
	for answer, granted := range []bool{false, true} {
		click := e.Send("workspace/executeCommand", e.Lenses(p.script)[1])
		question, _ := e.Choose(answer)
		testenv.Contains(t, question, "outside the sandbox")
		e.Answer(click)
		testenv.Equal(t, "full access", reviewOf(e).Files[0].FullAccess, granted)
	}
}
