package rpc

import (
	"regexp"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

type progressed struct {
	Token string
	Value struct{ Kind, Title, Message string }
}

func awaitProgress(e *editor.Editor, kind string) progressed {
	return editor.Await(e, "$/progress", func(p progressed) bool { return p.Value.Kind == kind })
}

func TestAPlainEditorIsLedFromScriptToAgent(t *testing.T) {
	p := newProject(t, gated)
	p.Write("../.config/tyba-sidecar/config.toml", "agent.default = 'mine'\nagents.mine.interactive = ['touch', 'was-here']\n")
	e := p.window()
	e.Open(p.script, gated)
	editor.Click[api.Review](e, p.script, "Approve")
	session := editor.Click[api.Session](e, p.script, "New session")
	message := e.AwaitMessage(session.Path)

	testenv.Contains(t, awaitProgress(e, "begin").Value.Title, session.Name)
	editor.Await(e, "$/progress", func(p progressed) bool { return p.Value.Message == "waiting" })
	p.openGate(session)
	testenv.Equal(t, "end", awaitProgress(e, "end").Value.Message, "succeeded")

	p.Sh("cd /; " + regexp.MustCompile("`(.*?)`").FindStringSubmatch(message)[1] + " --detach")
	do(e, "waitSession", session.Name)
	testenv.Contains(t, p.Sh(`ls "$1"`, session.Path), "was-here")
}

func TestProgressCancelsSetupFromAWindowOpenedLater(t *testing.T) {
	p := newProject(t, gated)
	first := p.window()
	p.Approve()
	create(first, "slow")
	later := p.window()
	later.Notify("window/workDoneProgress/cancel", object{"token": awaitProgress(later, "begin").Token})
	testenv.Equal(t, "end", awaitProgress(first, "end").Value.Message, "cancelled")

	do(first, "runSetup", "slow")
	awaitProgress(first, "begin")
	testenv.Equal(t, "state", do(first, "cancelSetup", "slow").Setup.State, api.SetupCancelled)
}

func TestAFailureIsToldOnceAndAsText(t *testing.T) {
	p := newProject(t, `printf '\033[31m[fix it](command:workbench.action.quit)\n'; exit 3`)
	plain, plugin, bare := p.window(), p.start(), p.start()
	plugin.Initialize(p.Repo, object{"initializationOptions": object{"ownUI": true}})
	bare.Initialize(p.Repo, object{"capabilities": object{}})
	reviewOf(plugin)
	reviewOf(bare)
	p.Approve()
	editor.Call[api.Session](plugin, "workspace/executeCommand", object{"command": "tyba.createSession", "arguments": []object{{"name": "bad"}}})
	testenv.Equal(t, "exit code", *awaitSetup(plugin, api.SetupFailed).Setup.ExitCode, 3)
	testenv.Contains(t, plain.AwaitMessage("failed"), "bad: setup failed: [fix it] (command:workbench.action.quit); `tyba-sidecar -C ")
	bare.AwaitMessage("failed")

	later := p.window()
	editor.Call[api.Session](later, "tyba/startAgent", object{"session": "bad", "command": []string{"true"}})
	for _, e := range []*editor.Editor{plain, plugin, bare, later} {
		editor.Await(e, sessionChanged, func(s api.Session) bool { return s.Agent.State == api.AgentExited })
		e.Quit()
	}
	testenv.Equal(t, "messages", strings.Count(plain.Transcript(), "bad: setup failed"), 1)
	testenv.Lacks(t, later.Transcript(), "bad: setup failed")
	testenv.Lacks(t, plugin.Transcript(), "window/")
	testenv.Lacks(t, bare.Transcript(), "rogress")
}

func TestNoFrameHoldsASecret(t *testing.T) {
	const secret = "sk-very-secret-4242"
	p := newProject(t, "cp \"$REPO_DIR/.env\" .\ncat .env\nexit 1\n")
	dotenv := "TOKEN=" + secret + "\nNOTED=" + secret + " # note\n"
	e := p.window()
	e.Open(p.Write(".env", dotenv), dotenv)
	p.Approve()
	create(e, "s")
	testenv.Contains(t, do(e, "waitSession", "s").Setup.Tail, "TOKEN=")
	e.AwaitMessage("failed")

	leak := []string{"sh", "-c", `printf 'length %s: %.8s' ${#TOKEN} "$TOKEN"; sleep 0.2; echo "${TOKEN#????????} end"`}
	testenv.Contains(t, editor.Call[api.ExecResult](e, "tyba/exec", object{"session": "s", "command": leak}).Output, "length 19")
	editor.Call[api.Session](e, "tyba/startAgent", object{"session": "s", "command": leak, "headless": true, "noWait": true})
	testenv.Lacks(t, awaitOutput(e, " end"), secret)
	do(e, "waitSession", "s")
	testenv.Contains(t, editor.Call[api.Log](e, "tyba/readLog", object{"session": "s"}).Text, "TOKEN=")
	testenv.Contains(t, editor.Call[api.Log](e, "tyba/readLog", object{"session": "s", "agent": true}).Text, "length 19")
	editor.Call[api.Environment](e, "tyba/explainEnv", object{"session": "s"})
	testenv.Contains(t, e.Transcript(), `{"name":"TOKEN","origin":".env"}`)
	testenv.Lacks(t, e.Transcript(), secret[:8])
	testenv.Lacks(t, e.Transcript(), secret[8:])
}

func TestSetupEndsThoughItsServerRunsOn(t *testing.T) {
	p := newProject(t, "sleep 600 &\necho started\n")
	p.Approve()
	e := p.window()
	create(e, "s")
	awaitSetup(e, api.SetupSucceeded)
	testenv.Contains(t, e.Transcript(), `"text":"started`)
}
