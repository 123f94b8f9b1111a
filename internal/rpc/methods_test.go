package rpc

import (
	"slices"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

func TestATaskFromCreationToRestoration(t *testing.T) {
	p := newProject(t, "")
	e := p.window()
	testenv.Equal(t, "head", editor.Call[api.Choices](e, "tyba/listChoices", nil).Head, "main")
	task := object{"session": create(e, "task").Name}
	run := func(command string) {
		result := editor.Call[api.ExecResult](e, "tyba/exec", object{"session": "task", "command": []string{"sh", "-ec", command}})
		testenv.Equal(t, result.Output, result.ExitCode, 0)
	}

	p.Sh("git update-ref refs/remotes/origin/tyba/task HEAD")
	testenv.Equal(t, "bases", strings.Join(editor.Call[api.Choices](e, "tyba/listChoices", nil).Branches, " "), "main")

	run("echo more >> .gitignore")
	testenv.Equal(t, "diff", editor.Call[api.Diff](e, "tyba/diff", task).Files[0], api.DiffFile{Path: ".gitignore", Status: "modified", Added: 1})
	testenv.Equal(t, "base", editor.Call[api.BaseFile](e, "tyba/readBase", object{"session": "task", "path": ".gitignore"}).Content, ".env\n")
	testenv.Equal(t, "status", editor.Call[[]api.Session](e, "tyba/listSessions", object{"status": true})[0].Status.Changed, 1)
	testenv.Equal(t, "at fault", wantFault(t, e, "tyba/removeSession", task, fault.Uncommitted).Files[0], ".gitignore")

	editor.Call[api.Session](e, "tyba/removeSession", object{"session": "task", "force": true})
	editor.Await(e, sessionChanged, func(s api.Session) bool { return s.Removed })
	do(e, "restoreSession", "task")
	editor.Await(e, sessionChanged, func(s api.Session) bool { return !s.Removed })

	run("git commit -qam more")
	testenv.Equal(t, "merged into", editor.Call[api.Merge](e, "tyba/merge", task).Into, "main")
	testenv.Equal(t, "checkout", p.Sh("tail -n 1 .gitignore"), "more")
	testenv.Equal(t, "pruned", editor.Call[api.Prune](e, "tyba/prune", nil).Removed[0].Name, "task")
}

func TestKillingTheSidecarHarmsNoSession(t *testing.T) {
	p := newProject(t, gated)
	e := p.window()
	p.Approve()
	session := create(e, "work")
	agent := object{"session": "work", "command": []string{"sleep", "600"}}
	testenv.Equal(t, "agent", editor.Call[api.Session](e, "tyba/startAgent", agent).Agent.State, api.AgentWaiting)
	awaitOutput(e, "waiting")
	e.Kill()

	e = p.window()
	p.openGate(session)
	editor.Await(e, sessionChanged, func(s api.Session) bool {
		return s.Setup.State == api.SetupSucceeded && s.Agent.State == api.AgentRunning
	})
	e.Kill()

	e = p.window()
	wantFault(t, e, "tyba/startAgent", agent, fault.Busy)
	editor.Call[api.Session](e, "workspace/executeCommand", object{"command": "tyba.startAgent", "arguments": []object{{"session": "work", "resume": true}}})
	e.AwaitMessage("attach work")
	testenv.Equal(t, "stopped", do(e, "stopSession", "work").Agent.State, api.AgentExited)
}

func TestAPullRequestWaitsForTrust(t *testing.T) {
	p := newProject(t, "echo ran\n")
	p.Sh("git clone -q --bare . ../remote && git remote add origin ../remote && git push -q origin HEAD:refs/pull/7/head")
	e := p.window()
	p.Approve()
	session := editor.Call[api.Session](e, "tyba/createSession", object{"pr": 7})
	wantFault(t, e, "tyba/runSetup", object{"session": session.Name}, fault.NeedsTrust)
	testenv.Equal(t, "untrusted", do(e, "trustSession", session.Name).Untrusted, false)
	awaitOutput(e, "ran")
}

func TestRepair(t *testing.T) {
	e := newProject(t, "").window()
	create(e, "broken")
	editor.Call[api.Session](e, "tyba/repair", object{"session": "broken", "check": "test -e fix", "command": []string{"touch", "fix"}})
	agent := do(e, "waitSession", "broken").Agent
	testenv.Equal(t, "kind", agent.Kind, api.Repair)
	testenv.Equal(t, "exit code", *agent.ExitCode, 0)
}

func TestTheRepositoryAndTheMachine(t *testing.T) {
	p := newProject(t, "")
	e := p.window()
	editor.Call[api.RepoSettings](e, "tyba/updateRepo", object{"setupScript": "echo my own"})
	testenv.Equal(t, "command", editor.Call[api.RepoSettings](e, "tyba/showRepo", nil).SetupScript, "echo my own")
	testenv.Equal(t, "spares", editor.Call[api.Warm](e, "tyba/warm", nil).Spares, 1)
	checks := editor.Call[[]api.Check](e, "tyba/doctor", nil)
	testenv.Equal(t, "git is fine", slices.ContainsFunc(checks, func(c api.Check) bool { return c.Name == "git" && c.OK }), true)

	create(e, "s")
	awaitOutput(e, "my own")
	do(e, "waitSession", "s")
	p.Sh(`mv "$PWD" ../moved`)
	testenv.Equal(t, "relinked", editor.Call[[]api.Session](e, "tyba/relink", object{"repo": p.Home + "/moved"})[0].Repo, p.Home+"/moved")
}

func TestSchedules(t *testing.T) {
	p := newProject(t, "")
	// A stand-in, which keeps the test away from the real user's crontab.
	p.Write("../bin/crontab", "#!/bin/sh\nif [ \"$1\" = -l ]; then cat ~/table; else cat \"$@\" > ~/table; fi\n")
	p.Sh("chmod +x ~/bin/crontab; : > ~/table")
	e, named := p.window(), object{"name": "yearly"}
	editor.Call[api.Schedule](e, "tyba/addSchedule", object{"name": "yearly", "cron": "0 0 29 2 *", "prompt": "hello", "command": []string{"tee", "made"}})
	testenv.Equal(t, "listed", editor.Call[[]api.Schedule](e, "tyba/listSchedules", nil)[0].Prompt, "hello")
	testenv.Equal(t, "due", len(editor.Call[[]api.Schedule](e, "tyba/runDue", nil)), 0)
	editor.Call[api.Schedule](e, "tyba/runSchedule", named)
	editor.Await(e, sessionChanged, func(s api.Session) bool { return s.Agent.Kind == api.Scheduled && s.Agent.State == api.AgentExited })
	testenv.Equal(t, "removed", editor.Call[api.Schedule](e, "tyba/removeSchedule", named).Name, "yearly")

	testenv.Equal(t, "crontab", editor.Call[api.Timer](e, "tyba/installTimer", nil).Line, p.Sh("cat ~/table"))
	testenv.Equal(t, "installed", editor.Call[api.Timer](e, "tyba/uninstallTimer", nil).Installed, false)
}
