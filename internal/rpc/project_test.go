package rpc

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

type object = editor.Object

var binary string

func TestMain(m *testing.M) {
	testenv.Seed()
	dir, err := os.MkdirTemp("", "tyba-rpc-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // scratch
	binary = filepath.Join(dir, serverName)
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", race), "-o", binary, "../../cmd/tyba-sidecar").CombinedOutput(); err != nil {
		panic(string(out))
	}
	m.Run()
}

// project is a user with a home of their own and one repository in it.
type project struct {
	t                  *testing.T
	home, repo, script string
}

// newProject commits script, unless it is empty, as .tyba/setup.sh.
func newProject(t *testing.T, script string) *project {
	t.Parallel()
	// Not t.TempDir, which fails the test if a detached process is still tidying up.
	home, err := os.MkdirTemp(filepath.Dir(binary), "home")
	if err == nil {
		home, err = filepath.EvalSymlinks(home)
	}
	if err != nil {
		t.Fatal(err)
	}
	p := &project{t: t, home: home, repo: filepath.Join(home, "my app"), script: filepath.Join(home, "my app", api.SetupPath)}
	p.write("../.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	p.write(".gitignore", ".env\n")
	if script != "" {
		p.write(api.SetupPath, script)
	}
	p.sh("git init -q && git add . && git commit -qm first")
	t.Cleanup(p.stopSessions)
	return p
}

func (p *project) stopSessions() {
	var sessions []api.Session
	out, _ := p.command(binary, "list", "--all", "--json").Output()
	_ = json.Unmarshal(out, &sessions)
	for _, s := range sessions {
		_ = p.command(binary, "-C", s.Repo, "stop", s.Name).Run()
	}
}

func (p *project) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = p.home
	cmd.Env = []string{"HOME=" + p.home, "SHELL=/bin/sh", "GORACE=atexit_sleep_ms=0 halt_on_error=1",
		"PATH=" + filepath.Join(p.home, "bin") + ":" + filepath.Dir(binary) + ":" + os.Getenv("PATH")}
	return cmd
}

// sh runs a command in the checkout, as the user would in a terminal.
func (p *project) sh(command string) string {
	p.t.Helper()
	cmd := p.command("sh", "-ec", command)
	cmd.Dir = p.repo
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return strings.TrimSpace(string(out))
}

// write makes a file, relative to the checkout, and returns its path.
func (p *project) write(name, text string) string {
	p.t.Helper()
	path := filepath.Join(p.repo, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		p.t.Fatal(err)
	}
	return path
}

func (p *project) start() *editor.Editor { return editor.Start(p.t, p.command(binary, "serve")) }

// window is a plain editor on the checkout, which is watched by the time it returns.
func (p *project) window() *editor.Editor {
	e := p.start()
	e.Initialize(p.repo, nil)
	review(e)
	return e
}

func review(e *editor.Editor) api.Review { return editor.Call[api.Review](e, "tyba/showScript", nil) }

func approveAll(e *editor.Editor) {
	for _, file := range review(e).Files {
		editor.Call[api.Review](e, "tyba/approve", object{"path": file.Path, "sha256": file.SHA256})
	}
}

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

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%q is missing from %q", part, got)
	}
}

func lacks(t *testing.T, got, part string) {
	t.Helper()
	if i := strings.Index(got, part); i >= 0 {
		t.Errorf("found %q in %q", part, got[max(0, i-200):min(len(got), i+200)])
	}
}

// gated is a script that runs until a file named go is put in its worktree.
const gated = "echo waiting\nuntil [ -e go ]; do sleep 0.05; done\necho through\n"

func (p *project) openGate(session api.Session) { p.sh(fmt.Sprintf("touch '%s/go'", session.Path)) }
