package rpc

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

func TestLifecycle(t *testing.T) {
	p := newProject(t, "true\n")
	e := p.start()
	e.Open(p.script, "dropped, as it comes before initialize")
	testenv.Equal(t, "too early", e.Fail("tyba/showScript", nil).Code, jsonrpc2.ServerNotInitialized)
	testenv.Equal(t, "wrong params", e.Fail("initialize", object{"rootUri": 1}).Code, jsonrpc2.InvalidParams)

	hello := editor.Call[struct {
		Capabilities struct{ ExecuteCommandProvider struct{ Commands []string } }
	}](e, "initialize", object{"rootUri": nil, "rootPath": p.Repo, "initializationOptions": []int{}, "capabilities": object{"window": []int{}}})
	testenv.Contains(t, strings.Join(hello.Capabilities.ExecuteCommandProvider.Commands, " "), "tyba.showScript")
	testenv.Equal(t, "root", reviewOf(e).Repo, p.Repo)
	testenv.Equal(t, "twice", e.Fail("initialize", object{}).Code, jsonrpc2.InvalidRequest)

	editor.Call[any](e, "shutdown", nil)
	testenv.Equal(t, "too late", e.Fail("tyba/showScript", nil).Code, jsonrpc2.InvalidRequest)
	testenv.Equal(t, "exit code", e.Quit(), 0)
}

func TestExitWithoutShutdownFails(t *testing.T) {
	e := newProject(t, "").window()
	e.Notify("exit", nil)
	testenv.Equal(t, "exit code", e.ExitCode(), 1)
}

func TestMistakesAreAnsweredAndServingGoesOn(t *testing.T) {
	p := newProject(t, "true\n")
	e := p.window()
	for raw, want := range map[string]jsonrpc2.Code{
		frame(`{"jsonrpc":`): jsonrpc2.ParseError,
		frame(`{"jsonrpc":"2.0","id":1,"method":"x","params":{"a" 1}}`): jsonrpc2.ParseError,
		frame(`[]`):                              jsonrpc2.InvalidRequest,
		frame(`{"method":"tyba/doctor"}`):        jsonrpc2.InvalidRequest,
		frame(strings.Repeat(" ", maxMessage+1)): jsonrpc2.InvalidRequest,
		"hello\n":                                jsonrpc2.ParseError,
	} {
		e.Write(raw)
		_, failure := e.Answer(0)
		testenv.Equal(t, fmt.Sprintf("%.60q", raw), failure.Code, want)
		reviewOf(e)
	}
	for _, c := range []struct {
		method string
		params any
		want   jsonrpc2.Code
	}{
		{"tyba/nothing", nil, jsonrpc2.MethodNotFound},
		{"textDocument/didOpen", nil, jsonrpc2.MethodNotFound},
		{"tyba/createSession", object{"name": 7}, jsonrpc2.InvalidParams},
		{"tyba/createSession", []string{"name"}, jsonrpc2.InvalidParams},
		{"tyba/approve", object{"path": api.SetupPath}, jsonrpc2.InvalidParams},
		{"tyba/stopSession", nil, jsonrpc2.InvalidParams},
		{"workspace/executeCommand", object{"command": "showScript"}, jsonrpc2.InvalidParams},
		{"workspace/executeCommand", object{"command": "tyba.showScript", "arguments": []object{{}, {}}}, jsonrpc2.InvalidParams},
	} {
		testenv.Equal(t, fmt.Sprint(c.method, c.params), e.Fail(c.method, c.params).Code, c.want)
	}
	wantFault(t, e, "tyba/showScript", object{"repo": p.Home}, fault.NotRepository)
	wantFault(t, e, "tyba/getSession", object{"session": "nobody"}, fault.NotFound)

	e.Notify("unheard/of", nil)
	e.Notify("tyba/createSession", nil)
	e.Notify("textDocument/didOpen", object{"textDocument": 1})
	e.Notify("$/cancelRequest", object{"id": "unknown"})
	emptyLuaTable := []int{}
	testenv.Equal(t, "sessions", len(editor.Call[[]api.Session](e, "tyba/listSessions", emptyLuaTable)), 0)
	command := object{"command": "tyba.showScript", "arguments": []any{emptyLuaTable}}
	testenv.Equal(t, "files", len(editor.Call[api.Review](e, "workspace/executeCommand", command).Files), 1)
	testenv.Equal(t, "exit code", e.Quit(), 0)
}

func TestRequestsJustBeforeTheEndAreAnswered(t *testing.T) {
	p := newProject(t, "")
	e := p.start()
	ids := []int64{e.Send("initialize", object{"rootUri": uri.File(p.Repo)})}
	for range maxCalls + 10 {
		ids = append(ids, e.Send("tyba/showRepo", nil))
	}
	ids = append(ids, e.Send("tyba/createSession", nil))
	e.Hangup()
	testenv.Equal(t, "exit code", e.ExitCode(), 0)
	for _, id := range ids {
		if _, failure := e.Answer(id); failure != nil {
			t.Errorf("request %d: %v", id, failure)
		}
	}
}

func TestTheExchangeOnTheProtocolPageWorks(t *testing.T) {
	page, err := os.ReadFile("../../docs/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(page)[1]
	testenv.Contains(t, newProject(t, "echo hi\n").Sh(string(example)), `"content":"echo hi\n"`)
}

func TestAWaitEndsOnCancellationShutdownAndHangup(t *testing.T) {
	p := newProject(t, gated)
	first := p.window()
	p.Approve()
	session := create(first, "slow")
	for how, end := range map[string]func(*editor.Editor, int64){
		"cancel":   func(e *editor.Editor, id int64) { e.Notify("$/cancelRequest", object{"id": id}) },
		"shutdown": func(e *editor.Editor, _ int64) { e.Quit() },
		"hangup":   func(e *editor.Editor, _ int64) { e.Hangup() },
	} {
		e := p.window()
		id := e.Send("tyba/waitSession", object{"session": "slow"})
		testenv.Equal(t, "meanwhile", do(e, "getSession", "slow").Setup.State, api.SetupRunning)
		end(e, id)
		if _, failure := e.Answer(id); failure == nil || failure.Code != protocol.CodeRequestCancelled {
			t.Errorf("%s: got %v", how, failure)
		}
	}
	p.openGate(session)
	testenv.Equal(t, "afterwards", do(first, "waitSession", "slow").Setup.State, api.SetupSucceeded)
}

func TestWorkspaceFolders(t *testing.T) {
	p := newProject(t, "true\n")
	p.Sh("git clone -q . ../other")
	other, e := p.Home+"/other", p.start()
	folder := func(path string) []object { return []object{{"uri": uri.File(path), "name": "x"}} }
	e.Initialize("", object{"rootUri": nil, "workspaceFolders": folder(p.Repo)})
	e.AwaitDiagnostics(p.script, true)
	testenv.Equal(t, "relative", editor.Call[api.Review](e, "tyba/showScript", object{"repo": ".tyba"}).Repo, p.Repo)

	e.Notify("workspace/didChangeWorkspaceFolders", object{"event": object{"added": folder(other), "removed": folder(p.Repo)}})
	e.AwaitDiagnostics(p.script, false)
	e.AwaitDiagnostics(other+"/"+api.SetupPath, true)
	p.Write("../other/"+api.SetupPath, "false\n")
	awaitScript(e, "false\n", api.FileNew)
	testenv.Equal(t, "root", reviewOf(e).Repo, other)
}

func TestEveryUnapprovedFileIsMarkedUnopened(t *testing.T) {
	for _, path := range api.ReviewedPaths {
		t.Run(path, func(t *testing.T) {
			p := newProject(t, "true\n")
			p.Write(path, "# not approved\n")
			e := p.start()
			e.Initialize(p.Repo, nil)
			e.AwaitDiagnostics(p.Repo+"/"+path, true)
		})
	}
}

func TestARepositoryOutsideTheWorkspaceIsWatchedOnceNamed(t *testing.T) {
	p := newProject(t, "true\n")
	e := p.start()
	e.Initialize(p.Home, nil)
	editor.Call[api.Session](e, "tyba/createSession", object{"repo": p.Repo, "name": "far"})
	testenv.Equal(t, "session", awaitSetup(e, api.SetupNeedsApproval).Name, "far")
	testenv.Equal(t, "all", len(editor.Call[[]api.Session](e, "tyba/listSessions", object{"all": true})), 1)
	wantFault(t, e, "tyba/listSessions", nil, fault.NotRepository)
}

func TestAnEditorThatStopsReadingHoldsNothingUp(t *testing.T) {
	p := newProject(t, "seq 3000000\n")
	e := p.window()
	p.Approve()
	thaw := e.Freeze()
	p.Sh("tyba-sidecar new loud --no-agent --json && tyba-sidecar wait loud")
	p.Write(api.SetupPath, "true\n")
	thaw()
	awaitSetup(e, api.SetupSucceeded)
	awaitScript(e, "true\n", api.FileChanged)
	testenv.Equal(t, "exit code", e.Quit(), 0)
}
