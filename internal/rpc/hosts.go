package rpc

import (
	"go.lsp.dev/protocol"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/watch"
)

// askAboutHost puts a held connection's question to the user of an editor that has no view of sessions.
func (s *server) askAboutHost(held watch.HeldRequest) {
	if s.abilities.ownUI {
		return
	}
	if !s.abilities.questions {
		// Somebody in another window can answer, or the connection would not be held.
		allow := api.ActionAllowHost.With(api.Ref{}, held.Pattern).From(held.Repo)
		s.show(protocol.MessageTypeWarning, held.Question+" "+allow.String())
		return
	}
	var labels []string
	for _, choice := range held.Choices {
		labels = append(labels, choice.Label)
	}
	go func() {
		if i := s.ask(s.live, held.Question, labels...); i >= 0 {
			s.perform(answerTo(held, held.Choices[i]))
		}
	}()
}

// answerTo is the method, and its params, that gives one answer to a request.
func answerTo(held watch.HeldRequest, choice api.NetworkChoice) (verb string, params any) {
	verb = "denyHost"
	if choice.Allow {
		verb = "allowHost"
	}
	return verb, api.NetworkAnswerParams{
		InRepo: api.InRepo{Repo: held.Repo}, Host: held.Pattern, Session: held.SessionID, Scope: choice.Scope,
	}
}
