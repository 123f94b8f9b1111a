//go:build linux

package network

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

func (u user) openEditor() *editor.Editor {
	e := editor.Start(u.T, u.Command(testenv.Binary, "serve"))
	e.Initialize(u.Repo, editor.Object{"initializationOptions": editor.Object{"ownUI": true}}) //nolint:misspell // The name is LSP's.
	editor.Call[any](e, "tyba/listSessions", nil)
	testenv.Eventually(u.T, "the editor watches the repository", func() bool {
		return u.Sh("find ../.local/share/tyba-sidecar/repos -path '*/attendants/*' -size +0") != ""
	})
	return e
}

func awaitQuestion(e *editor.Editor, host string) api.NetworkRequest {
	waits := func(r api.NetworkRequest) bool { return r.Host == host && r.Verdict == api.NetworkWaiting }
	s := editor.Await(e, "tyba/sessionChanged", func(s api.Session) bool { return slices.ContainsFunc(s.Network, waits) })
	return s.Network[slices.IndexFunc(s.Network, waits)]
}

func TestAnEditorIsAskedAndItsAnswerReachesWhatWaits(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	e := u.openEditor()
	client := u.background("work", curl+"https://yes.ask.test; "+curl+"https://no.ask.test || "+curl+"https://no.ask.test || echo refused twice")

	question := awaitQuestion(e, "yes.ask.test")
	u.expect(u.verdicts(), "yes.ask.test:443 waiting")
	u.expect(u.session("work").Summary.Text, "yes.ask.test")
	if world.lookedUp("yes.ask.test") || question.Choices[0].Allow || len(question.Choices) != 4 {
		t.Errorf("it was looked up while it waited, or the choices are wrong: %+v", question)
	}
	editor.Call[api.NetworkRule](e, "tyba/allowHost", editor.Object{"host": question.Pattern, "session": question.SessionID, "scope": "repo"})
	client.await(t, "hello from yes.ask.test")

	question = awaitQuestion(e, "no.ask.test")
	editor.Call[api.NetworkRule](e, "tyba/denyHost", editor.Object{"host": question.Pattern, "session": question.SessionID})
	client.await(t, "refused twice")
	u.expect(u.verdicts(), "yes.ask.test:443 allowed", "no.ask.test:443 refused")
	if open := u.session("work").Network; len(open) > 0 {
		t.Errorf("questions are left: %+v", open)
	}
}

func TestAQuestionThatNobodyAnsweredIsNotAskedAgain(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	e := u.openEditor()
	client := u.background("work", curl+"https://once.ask.test")
	awaitQuestion(e, "once.ask.test")
	testenv.Must(t, client.Process.Kill())
	testenv.Eventually(t, "the question lapses", func() bool { return u.verdicts() == "once.ask.test:443 refused\n" })
	u.fails(curl+"https://once.ask.test", "it is not allowed", "!nobody answered")
}

func TestATerminalIsAskedWhileItsCommandWaits(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const tmux = "tmux -f /dev/null -S ~/tmux "
	u.Sh(tmux+`new -d -x 160 -y 30 sh -c 'tyba-sidecar exec work -- $0; read _' "$1"`, curl+"https://terminal.ask.test")
	defer u.Sh(tmux + "kill-server")
	shows := func(part string) bool { return strings.Contains(u.Sh(tmux+"capture-pane -p"), part) }
	testenv.Eventually(t, "the terminal asks", func() bool { return shows("asks to reach terminal.ask.test") })
	testenv.Eventually(t, "the answer lets the command through", func() bool {
		time.Sleep(time.Second) // Keys count only after a pause in the typing.
		u.Sh(tmux + "send-keys 2 Enter")
		return strings.Contains(u.verdicts(), "allowed")
	})
	testenv.Eventually(t, "the command goes on", func() bool { return shows("hello from terminal.ask.test") })
}
