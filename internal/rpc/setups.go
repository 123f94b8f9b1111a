package rpc

import (
	"fmt"
	"sync"

	"go.lsp.dev/protocol"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/overview"
	"tyba-sidecar/internal/core/workspace"
)

// setups is what an editor with no view of sessions was last told of each setup.
type setups struct {
	mu   sync.Mutex
	told map[api.SessionParams]setup
}

type setup struct {
	state    api.SetupState
	progress *progress // while it runs, if the editor can show that
}

func sessionKey(repo, name string) api.SessionParams {
	return api.SessionParams{InRepo: api.InRepo{Repo: repo}, Session: name}
}

// recallSetups notes how a repository's setups stand before it is watched, so
// that an old failure is not announced as news.
func (s *server) recallSetups(repo *workspace.Repo) {
	if s.abilities.ownUI {
		return
	}
	sessions, _ := overview.List(s.root, repo, api.ListParams{}) // at worst, old news is told again
	for _, session := range sessions {
		s.noteSetup(session)
	}
}

// followSetup reports a setup's progress, and its failure once.
func (s *server) followSetup(session api.Session) {
	if s.abilities.ownUI || !s.noteSetup(session) {
		return
	}
	if failure := setupFailure(session); failure != "" {
		s.show(protocol.MessageTypeError, failure)
	}
}

// noteSetup reports whether the setup of a session has reached a new state.
func (s *server) noteSetup(session api.Session) bool {
	s.setups.mu.Lock()
	defer s.setups.mu.Unlock()
	key, now := sessionKey(session.Repo, session.Name), setup{state: session.Setup.State}
	before := s.setups.told[key]
	if before.state == now.state && !session.Removed {
		return false
	}
	if before.progress != nil {
		before.progress.finish(now.state)
	}
	if session.Removed {
		delete(s.setups.told, key)
		return false
	}
	if now.state == api.SetupRunning && s.abilities.progress {
		now.progress = s.startProgress("Setting up " + session.Name)
	}
	s.setups.told[key] = now
	return true
}

func (s *server) followOutput(output api.Output) {
	s.setups.mu.Lock()
	defer s.setups.mu.Unlock()
	if told := s.setups.told[sessionKey(output.Repo, output.Session)]; told.progress != nil && !output.Agent {
		told.progress.report(output.Text)
	}
}

// cancelProgress is the editor's cancel button on a setup's progress.
func (s *server) cancelProgress(p protocol.WorkDoneProgressCancelParams) {
	s.setups.mu.Lock()
	defer s.setups.mu.Unlock()
	for key, told := range s.setups.told {
		if told.progress == nil || told.progress.token != p.Token {
			continue
		}
		s.running.Go(func() {
			if _, err := s.run(s.root, s.methods["tyba/cancelSetup"], encode(key)); err != nil {
				s.show(protocol.MessageTypeError, fault.Sentence(err))
			}
		})
	}
}

// setupFailure words a setup that ended badly. The log's last line comes
// early, because an editor may have one line for the message.
func setupFailure(session api.Session) string {
	var what string
	switch session.Setup.State {
	case api.SetupFailed:
		what = "failed"
	case api.SetupTimedOut:
		what = "timed out"
	case api.SetupInterrupted:
		what = "was interrupted"
	default:
		return ""
	}
	if code := session.Setup.ExitCode; code != nil {
		what += fmt.Sprintf(" (exit %d)", *code)
	}
	if last := lastLine(session.Setup.Tail); last != "" {
		what += ": " + last
	}
	return fmt.Sprintf("Setup of %q %s; read the log with %s, and run it again with %s",
		session.Name, what, commandLine("logs", session), commandLine("setup", session))
}
