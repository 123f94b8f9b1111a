package traffic

import (
	"context"
	"slices"
	"sync"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/network/ledger"
	"tyba-sidecar/internal/core/workspace"
)

// Asker puts a question to the user, and returns the index of their choice. It gives up when ctx ends.
type Asker func(ctx context.Context, question string, choices []string) (int, error)

// Attend has a session's questions asked in a terminal, until stop is called.
func Attend(ctx context.Context, r *workspace.Repo, session string, ask Asker) (stop func()) {
	s, err := r.Find(session)
	if err != nil {
		return func() {} // The command that is being attended says so.
	}
	a := &attendant{session: s, ask: ask, changed: make(chan struct{}, 1)}
	bell, err := s.Ledger().Listen(a.notice)
	if s.Report("listening for its network's questions", err); err != nil {
		return func() {}
	}
	presence, err := ledger.Attend(s.Folder)
	s.Report("listening for its network's questions", err)
	ctx, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	asking.Go(func() { a.run(ctx) })
	return func() {
		cancel()
		asking.Wait()
		if err == nil {
			presence.Close()
		}
		bell.Close()
	}
}

type attendant struct {
	session *workspace.Session
	ask     Asker
	changed chan struct{}
	asked   []string // the patterns; a question that was waved away does not come back
}

func (a *attendant) notice() {
	select {
	case a.changed <- struct{}{}:
	default:
	}
}

func (a *attendant) run(ctx context.Context) {
	for ctx.Err() == nil {
		if request, found := a.waiting(func(hosts string) bool { return !slices.Contains(a.asked, hosts) }); found {
			a.asked = append(a.asked, request.Pattern)
			a.put(ctx, request)
			continue
		}
		select {
		case <-a.changed:
		case <-ctx.Done():
		}
	}
}

func (a *attendant) waiting(wanted func(hosts string) bool) (api.NetworkRequest, bool) {
	_, open := a.session.Ledger().Shown(a.session.Record.Ref())
	i := slices.IndexFunc(open, func(r api.NetworkRequest) bool { return r.Verdict == api.NetworkWaiting && wanted(r.Pattern) })
	if i < 0 {
		return api.NetworkRequest{}, false
	}
	return open[i], true
}

// put asks one question. The question holds the keyboard, so it goes as soon as nothing waits for it.
func (a *attendant) put(ctx context.Context, request api.NetworkRequest) {
	var labels []string
	for _, choice := range request.Choices {
		labels = append(labels, choice.Label)
	}
	open, withdraw := context.WithCancel(ctx)
	defer withdraw()
	go func() {
		defer withdraw()
		for still := true; still && open.Err() == nil; time.Sleep(200 * time.Millisecond) {
			_, still = a.waiting(func(hosts string) bool { return hosts == request.Pattern })
		}
	}()
	chosen, err := a.ask(open, request.Question, labels)
	if err != nil {
		return // No answer was given, and the connection is refused in time.
	}
	choice := request.Choices[chosen]
	params := api.NetworkAnswerParams{Host: request.Pattern, Session: request.SessionID, Scope: choice.Scope}
	_, err = answer(a.session.Repo, params, choice.Allow)
	a.session.Report("storing an answer about the network", err)
}
