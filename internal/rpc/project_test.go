package rpc

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

// The names are spelled out, so that a change to one fails these tests.
const (
	consentChanged = "tyba/consentChanged"
	sessionChanged = "tyba/sessionChanged"
	output         = "tyba/output"
)

type object = editor.Object

func TestMain(m *testing.M) {
	testenv.Seed()
	testenv.Main(m)
}

// project is a user's repository, and the path of its setup script.
type project struct {
	*testenv.User
	script string
}

// newProject commits script, unless it is empty, as .tyba/setup.sh.
func newProject(t *testing.T, script string) *project {
	t.Parallel()
	user := testenv.NewUser(t)
	if script != "" {
		user.Write(api.SetupPath, script)
	}
	user.Commit()
	return &project{user, filepath.Join(user.Repo, api.SetupPath)}
}

// start runs a sidecar outside the repository, which it must then be told of.
func (p *project) start() *editor.Editor {
	cmd := p.Command(testenv.Binary, "serve")
	cmd.Dir = p.Home
	return editor.Start(p.T, cmd)
}

// window is a plain editor on the checkout, which is watched by the time it returns.
func (p *project) window() *editor.Editor {
	e := p.start()
	e.Initialize(p.Repo, nil)
	reviewOf(e)
	return e
}

func reviewOf(e *editor.Editor) api.Review { return editor.Call[api.Review](e, "tyba/showScript", nil) }

func create(e *editor.Editor, name string) api.Session {
	return editor.Call[api.Session](e, "tyba/createSession", object{"name": name})
}

// do calls a method that takes a session's name and returns the session.
func do(e *editor.Editor, verb, name string) api.Session {
	return editor.Call[api.Session](e, methodPrefix+verb, object{"session": name})
}

func awaitSetup(e *editor.Editor, state api.SetupState) api.Session {
	return editor.Await(e, sessionChanged, func(s api.Session) bool { return s.Setup.State == state })
}

func awaitOutput(e *editor.Editor, part string) (text string) {
	editor.Await(e, output, func(o api.Output) bool {
		text += o.Text
		return strings.Contains(text, part)
	})
	return text
}

// awaitScript waits until the checkout's script has this text and state; with no text, until it is gone.
func awaitScript(e *editor.Editor, content string, state api.FileState) {
	editor.Await(e, consentChanged, func(r api.Review) bool {
		if len(r.Files) == 0 {
			return content == ""
		}
		return r.Session == "" && r.Files[0].Content == content && r.Files[0].State == state
	})
}

func wantFault(t *testing.T, e *editor.Editor, method string, params any, code fault.Code) fault.Error {
	t.Helper()
	failure := e.Fail(method, params)
	var data fault.Error
	if err := json.Unmarshal(failure.Data, &data); err != nil || data.Code != code || failure.Code != -32803 {
		t.Fatalf("%s: got %d %s, want %s", method, failure.Code, failure.Data, code)
	}
	return data
}

// gated is a script that runs until a file named go is put in its worktree.
const gated = "echo waiting\nuntil [ -e go ]; do sleep 0.05; done\necho through\n"

func (p *project) openGate(session api.Session) { p.Sh(`touch "$1/go"`, session.Path) }
