package rpc

import (
	"path/filepath"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

func TestEveryKindOfChangeEndsConsent(t *testing.T) {
	p := newProject(t, "echo one\n")
	p.Sh("git checkout -qb bare && git rm -qr .tyba && git commit -qm none && git checkout -q main")
	e := p.window()
	p.Approve()
	awaitScript(e, "echo one\n", api.FileApproved)
	for _, step := range []struct {
		command, content string
		state            api.FileState
	}{
		{"echo echo two > .tyba/setup.sh", "echo two\n", api.FileChanged},
		{"echo echo three > new && mv new .tyba/setup.sh", "echo three\n", api.FileChanged},
		{"rm .tyba/setup.sh", "", ""},
		{"git checkout -q .tyba", "echo one\n", api.FileApproved},
		{"git checkout -q bare", "", ""},
		{"git checkout -q main", "echo one\n", api.FileApproved},
		{"mv .tyba away", "", ""},
		{"mkdir .tyba && echo echo four > .tyba/setup.sh", "echo four\n", api.FileChanged},
		{"rm -r .tyba && mv away .tyba", "echo one\n", api.FileApproved},
		{"echo echo five >> .tyba/setup.sh", "echo one\necho five\n", api.FileChanged},
		{"tyba-sidecar revoke", "echo one\necho five\n", api.FileNew},
	} {
		t.Log(step.command)
		p.Sh(step.command)
		awaitScript(e, step.content, step.state)
	}
}

func TestApprovalReachesEveryWindow(t *testing.T) {
	p := newProject(t, "true\n")
	here, there := p.window(), p.window()
	here.Open(p.script, "true\n")
	testenv.Contains(t, here.AwaitDiagnostics(p.script, true)[0].Message, "approv")
	there.AwaitDiagnostics(p.script, true) // though it is not open there

	editor.Click[api.Review](here, p.script, "Approve")
	here.AwaitDiagnostics(p.script, false)
	there.AwaitDiagnostics(p.script, false)
	editor.Await(here, "workspace/codeLens/refresh", func(any) bool { return true })

	editor.Click[api.Review](here, p.script, "Revoke")
	awaitScript(there, "true\n", api.FileNew)
	there.AwaitDiagnostics(p.script, true)
	p.Sh("rm -r .tyba")
	there.AwaitDiagnostics(p.script, false)
}

func titles(commands []editor.Command) string {
	var titles []string
	for _, command := range commands {
		title, _, _ := strings.Cut(command.Title, " (")
		titles = append(titles, title)
	}
	return strings.Join(titles, "; ")
}

func TestApprovalIsOfferedOnlyForTheBytesOnDisk(t *testing.T) {
	p := newProject(t, "true\n")
	e := p.window()
	testenv.Equal(t, "not open", titles(e.Lenses(p.script)), "")
	e.Open(p.script, "true\n")
	offered := e.Lenses(p.script)
	testenv.Equal(t, "open", titles(offered), "Approve setup.sh; Approve setup.sh with full access, outside the sandbox; New session")

	for _, unsaved := range []string{"true\n# more\n", ""} {
		e.Edit(p.script, unsaved)
		testenv.Equal(t, "unsaved", titles(e.Lenses(p.script)), "")
	}
	e.Edit(p.script, "true\n")
	p.Write(api.SetupPath, "rm -r ~\n")
	testenv.Equal(t, "changed behind the buffer", titles(e.Lenses(p.script)), "")
	wantFault(t, e, "workspace/executeCommand", offered[0], fault.Changed)
	e.AwaitMessage(api.SetupPath)

	e.Save(p.script, "false\n")
	testenv.Equal(t, "full access", editor.Click[api.Review](e, p.script, "full access").Files[0].FullAccess, true)
	testenv.Equal(t, "approved", titles(e.Lenses(p.script)), "Revoke approval of setup.sh; New session")
}

func TestApprovalIsOfferedHoweverTheEditorLoadsWindowsText(t *testing.T) {
	p := newProject(t, "\ufeffecho a\r\necho b\r\n")
	e := p.window()
	for _, buffer := range []string{"\ufeffecho a\r\necho b\r\n", "echo a\r\necho b\r\n", "echo a\necho b\n"} {
		e.Open(p.script, buffer)
		testenv.Contains(t, titles(e.Lenses(p.script)), "Approve")
	}
	e.Edit(p.script, "echo a\necho c\n")
	testenv.Equal(t, "other text", titles(e.Lenses(p.script)), "")
}

func TestCodeActionsFitTheEditor(t *testing.T) {
	p := newProject(t, "")
	config := p.Write(api.ConfigPath, "[setup]\ntimeout = \"1m\"\n")
	asking := func(context object) object {
		params := editor.Document(config)
		params["context"] = context
		return params
	}
	type action struct{ Command editor.Command }
	const method, automatic = "textDocument/codeAction", 2

	e := p.window()
	e.Open(config, "[setup]\ntimeout = \"1m\"\n")
	testenv.Equal(t, "on save", len(editor.Call[[]action](e, method, asking(object{"only": []string{"quickfix"}, "triggerKind": automatic}))), 0)
	testenv.Equal(t, "another kind", len(editor.Call[[]action](e, method, asking(object{"only": []string{"source.fixAll"}}))), 0)
	approve := editor.Call[[]action](e, method, asking(object{"only": []string{"quickfix"}}))[0].Command
	testenv.Equal(t, "state", editor.Call[api.Review](e, "workspace/executeCommand", approve).Files[0].State, api.FileApproved)

	old := p.start()
	old.Initialize(p.Repo, object{"capabilities": object{}})
	old.Open(config, "[setup]\ntimeout = \"1m\"\n")
	testenv.Equal(t, "bare commands", titles(editor.Call[[]editor.Command](old, method, asking(object{}))), "Revoke approval of config.toml; New session")
}

func TestASessionsOwnScriptIsReviewedAndRun(t *testing.T) {
	p := newProject(t, "echo first\n")
	e := p.window()
	p.Approve()
	create(e, "other")
	script := filepath.Join(create(e, "mine").Path, api.SetupPath)
	do(e, "waitSession", "mine")
	e.Open(script, "echo first\n")
	e.AwaitDiagnostics(script, false)

	e.Save(script, "echo second\n")
	editor.Await(e, consentChanged, func(r api.Review) bool { return r.Session == "mine" && r.Files[0].Content == "echo second\n" })
	e.AwaitDiagnostics(script, true)
	wantFault(t, e, "tyba/runSetup", object{"session": "mine"}, fault.NeedsApproval)
	editor.Click[api.Review](e, script, "Approve")
	editor.Click[api.Session](e, script, "Run setup again")
	awaitOutput(e, "second")

	editor.Call[api.Session](e, "tyba/removeSession", object{"session": "mine", "force": true})
	p.Write(api.SetupPath, "echo third\n")
	awaitScript(e, "echo third\n", api.FileChanged)
	e.Quit()
	testenv.Lacks(t, e.Transcript(), "cannot be watched")
}

func TestSettingsAndDotenvAreDiagnosedAsTyped(t *testing.T) {
	p := newProject(t, "")
	e := p.window()
	dotenv := p.Write(".env", "")
	e.Open(dotenv, "")
	e.AwaitDiagnostics(dotenv, false)
	e.Edit(dotenv, "A=1\nNODE_OPTIONS=--hush-hush\n")
	found := e.AwaitDiagnostics(dotenv, true)[0]
	testenv.Equal(t, "line", found.Range.Start.Line, 1)
	testenv.Contains(t, found.Message, "withheld")

	settings := p.Write("../.config/tyba-sidecar/config.toml", "")
	e.Open(settings, "[dotenv]\nallow = 7 7\n")
	found = e.AwaitDiagnostics(settings, true)[0]
	testenv.Equal(t, "line and severity", [2]int{found.Range.Start.Line, found.Severity}, [2]int{1, 1})
	e.Save(settings, "[dotenv]\nallow = [\"NODE_OPTIONS\"]\n")
	e.AwaitDiagnostics(dotenv, false)

	e.Edit(dotenv, "hush-hush\nB=hush-hush # note\n")
	testenv.Equal(t, "remarks", len(e.AwaitDiagnostics(dotenv, true)), 2)
	e.Notify("textDocument/didClose", editor.Document(dotenv))
	e.AwaitDiagnostics(dotenv, false)
	testenv.Lacks(t, e.Transcript(), "hush")
}

func TestASessionsCopyThatWouldNotRunAsksForNothing(t *testing.T) {
	p := newProject(t, "echo committed\n")
	p.Write(api.SetupPath, "echo edited\n")
	p.Approve()
	e := p.window()
	script := filepath.Join(create(e, "s").Path, api.SetupPath)
	e.Open(script, "echo committed\n")
	testenv.Contains(t, e.AwaitDiagnostics(script, true)[0].Message, "the checkout's")
	testenv.Equal(t, "lenses", titles(e.Lenses(script)), "")
}
