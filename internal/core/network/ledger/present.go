package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/network/pattern"
)

// maxShown bounds the unanswered requests that travel with every session.
const maxShown = 10

// Shown returns what a session's row says of its network: its servers, and the
// requests that the user has yet to answer, with the waiting ones first.
func (b Book) Shown(session api.Ref) (servers []api.Server, open []api.NetworkRequest) {
	record, _ := b.Read() // Listing the requests reports a damaged record.
	for _, request := range slices.Backward(record.Requests) {
		if request.Open {
			open = append(open, request.Present(session))
		}
	}
	slices.SortStableFunc(open, func(a, b api.NetworkRequest) int { return cmp.Compare(b.Verdict, a.Verdict) })
	seen := map[string]bool{} // Ports 80 and 443 of a host are one question.
	open = slices.DeleteFunc(open, func(request api.NetworkRequest) (again bool) {
		again, seen[request.Pattern] = seen[request.Pattern], true
		return again
	})
	return record.PresentServers(session), open[:min(len(open), maxShown)]
}

// PresentServers lists the servers by their ports.
func (r Record) PresentServers(session api.Ref) (servers []api.Server) {
	for _, server := range r.Servers {
		shown := api.Server{Port: server.Port, Focused: server.Focused}
		if server.Published != 0 {
			shown.URL = fmt.Sprintf("http://%s.localhost:%d", label(session.Name), server.Published)
		}
		servers = append(servers, shown)
	}
	slices.SortFunc(servers, func(a, b api.Server) int { return a.Port - b.Port })
	return servers
}

// label turns a session's name into one label of a host name.
func label(name string) string {
	const longest = 63
	name = strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' {
			return c
		}
		return '-'
	}, strings.ToLower(name))
	return cmp.Or(strings.Trim(name[:min(len(name), longest)], "-"), "session")
}

// Cure returns what would let a request through, if it needs that and anything would.
func (r Request) Cure(session api.Ref) *api.Offer {
	offer := api.ActionAllowHost.With(session, r.Destination().Pattern().String())
	switch {
	case r.Verdict == api.NetworkAllowed || r.Reason == Nameless:
		return nil
	case r.Narrow:
		offer = api.ActionTrust.On(session)
	}
	return &offer
}

// Present words a request for the user.
func (r Request) Present(session api.Ref) api.NetworkRequest {
	shown := api.NetworkRequest{
		Session: session.Name, SessionID: session.ID,
		Host: r.Host, Port: r.Port, Verdict: r.Verdict, Reason: r.Reason, At: r.At,
	}
	shown.Cure = r.Cure(session)
	if !r.Open {
		return shown
	}
	shown.Pattern = r.Destination().Pattern().String()
	shown.Question = fmt.Sprintf("%q asks to reach %s. It could send there whatever it can read.", session.Name, shown.Pattern)
	if r.Host == pattern.Localhost {
		shown.Question = fmt.Sprintf("%q asks to reach port %d of this machine.", session.Name, r.Port)
	}
	shown.Choices = []api.NetworkChoice{
		{Label: "No", Scope: api.ScopeSession},
		{Label: "This Session", Allow: true, Scope: api.ScopeSession},
	}
	if !r.Narrow {
		shown.Choices = append(shown.Choices,
			api.NetworkChoice{Label: "This Repository", Allow: true, Scope: api.ScopeRepo},
			api.NetworkChoice{Label: "Always", Allow: true, Scope: api.ScopeAll})
	}
	return shown
}
