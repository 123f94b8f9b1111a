package rpc

import (
	"context"
	"fmt"
	"path"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/overview"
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

// hostAnswers lists the answers to the open questions of a .tyba/ file's repository,
// which is the only way to give one from an editor that cannot ask.
func (s *server) hostAnswers(ctx context.Context, file uri.URI) (answers []protocol.Command) {
	if s.abilities.ownUI || s.documents.buffer(file) == nil || path.Base(path.Dir(file.FsPath())) != path.Dir(api.SetupPath) {
		return nil
	}
	// Outside a repository there is nothing to answer, so an error means an empty list.
	sessions, _ := inRepo(overview.List)(s, ctx, api.ListParams{InRepo: api.InRepo{Repo: file.FsPath()}})
	for _, session := range sessions {
		for _, request := range session.Network {
			for _, choice := range request.Choices {
				verb, params := answerTo(watch.HeldRequest{Repo: session.Repo, NetworkRequest: request}, choice)
				title := fmt.Sprintf("%s asked for %s: %s", session.Name, request.Pattern, choice.Label)
				answers = append(answers, command(inert(title), verb, params))
			}
		}
	}
	return answers
}
