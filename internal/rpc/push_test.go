package rpc

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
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

func TestTheLossOfAWorktreeOrItsRepositoryIsPushed(t *testing.T) {
	p := newProject(t, "")
	e := p.window()
	p.Sh(`rm -rf "$1"`, create(e, "s").Path)
	editor.Await(e, sessionChanged, func(s api.Session) bool { return s.Summary.Text == "its folder is missing" })
	p.Sh(`mv "$1" "$1 moved"`, p.Repo)
	editor.Await(e, sessionChanged, func(s api.Session) bool { return s.Summary.Text == "its repository has moved" })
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
		_, failure := e.Answer(click)
		testenv.Equal(t, "failure", failure, nil)
		testenv.Equal(t, "full access", reviewOf(e).Files[0].FullAccess, granted)
	}
}

func TestStatusAndConflictsArePushedOnceAskedFor(t *testing.T) {
	p := newProject(t, "")
	e := p.window()
	editor.Call[[]api.Session](e, "tyba/listSessions", object{"status": true})
	await := func(name string, wanted func(api.Status) bool) {
		editor.Await(e, sessionChanged, func(s api.Session) bool { return s.Name == name && s.Status != nil && wanted(*s.Status) })
	}
	a, b := create(e, "a"), create(e, "b")
	p.Sh(`cd "$1"; echo a > shared; git add shared; git commit -qm a`, a.Path)
	await("a", func(s api.Status) bool { return s.Ahead == 1 })

	p.Sh("tyba-sidecar start b --headless -- sh -c 'echo b > shared'")
	await("a", func(s api.Status) bool { return slices.Equal(s.Conflicts, []string{"b"}) })

	p.Sh("git commit -q --allow-empty -m moved")
	await("b", func(s api.Status) bool { return s.Behind == 1 })

	p.Sh(`touch "$1/by-hand"`, b.Path)
	listed := editor.Call[[]api.Session](e, "tyba/listSessions", object{"status": true})
	testenv.Equal(t, "uncommitted", listed[1].Status.Changed, 2)
	await("b", func(s api.Status) bool { return s.Changed == 2 })
}

func TestASlowRequestReportsOnItsToken(t *testing.T) {
	p := newProject(t, "")
	e := p.window()
	p.Sh(`cd "$1"; git commit -q --allow-empty -m empty; touch new; git add new; git commit -qm work`, create(e, "s").Path)
	editor.Call[api.Merge](e, "tyba/merge", object{"session": "s", "check": "sleep 0.3", "workDoneToken": "mine"})
	testenv.Equal(t, "token", awaitProgress(e, "report").Token, "mine")
	testenv.Contains(t, e.Transcript(), `"token":"mine","value":{"kind":"end"`)
}

func TestAPlainEditorAnswersAboutAHost(t *testing.T) {
	p := newProject(t, "")
	e := p.asking()
	create(e, "s")
	// The host is refused, so its name is never looked up.
	held := e.Send("tyba/exec", object{"session": "s", "command": []string{"git", "ls-remote", "http://new.test/"}})
	question, _ := e.Choose(0)
	testenv.Contains(t, question, "new.test")
	_, failure := e.Answer(held)
	testenv.Equal(t, "failure", failure, nil)
	requests := editor.Call[[]api.NetworkRequest](e, "tyba/listNetwork", nil)
	testenv.Equal(t, "verdict", requests[0].Verdict, api.NetworkRefused)
}

func TestAnEditorThatCannotAskAnswersByCodeAction(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") }))
	t.Cleanup(server.Close)
	p := newProject(t, "true\n")
	p.Approve()
	e := p.window()
	e.Open(p.script, "true\n")
	create(e, "s")
	fetch := func() string {
		return editor.Call[api.ExecResult](e, "tyba/exec", object{"session": "s", "command": []string{"curl", "-s", server.URL}}).Output
	}
	testenv.Lacks(t, fetch(), "reached")
	actions := editor.Call[[]struct{ Command editor.Command }](e, "textDocument/codeAction", editor.Document(p.script))
	allow := slices.IndexFunc(actions, func(a struct{ Command editor.Command }) bool { return a.Command.Command == "tyba.allowHost" })
	editor.Call[api.NetworkRule](e, "workspace/executeCommand", actions[allow].Command)
	testenv.Contains(t, fetch(), "reached")
}
