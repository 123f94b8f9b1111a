package rpc

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"go.lsp.dev/protocol"
)

// reportEvery keeps a chatty setup from flooding the editor's status line.
const reportEvery = 100 * time.Millisecond

// progress is one run of setup, or one slow request, as $/progress shows it.
// Reporting never waits for the editor.
type progress struct {
	token   protocol.ProgressToken
	ours    bool                   // the server made the token, and the editor may cancel by it
	line    atomic.Pointer[string] // the last line of output
	changed signal
	ended   chan string
	gone    chan struct{} // closed when nothing more will be sent
}

// startProgress uses the token that a request brought or, given nil, asks the editor for one.
func (s *server) startProgress(title string, token protocol.ProgressToken) *progress {
	p := &progress{token: token, changed: newSignal(), ended: make(chan string, 1), gone: make(chan struct{})}
	if token == nil {
		p.token, p.ours = protocol.String(rand.Text()), true
	}
	go s.showProgress(s.live, p, title)
	return p
}

// progressOf starts the progress of a lengthy request that has brought a token for it.
func (s *server) progressOf(m method, params protocol.LSPAny) *progress {
	if m.pace != lengthy {
		return nil
	}
	p, _ := decode[protocol.WorkDoneProgressParams](params) // The method itself refuses params that are no object.
	if p.WorkDoneToken == nil {
		return nil
	}
	return s.startProgress(serverName, p.WorkDoneToken)
}

// end finishes a request's progress, and waits until that is sent: its token is void once the request is answered.
func (p *progress) end() {
	p.finish("")
	<-p.gone
}

func (p *progress) report(output string) {
	if line := lastLine(output); line != "" {
		p.line.Store(new(inert(fmt.Sprintf("%.200s", line))))
		p.changed.raise()
	}
}

func (p *progress) finish(outcome string) { p.ended <- outcome }

func (s *server) showProgress(ctx context.Context, p *progress, title string) {
	defer close(p.gone)
	select {
	case <-s.speaking:
	case <-ctx.Done():
		return
	}
	if p.ours && s.client.WorkDoneProgressCreate(ctx, &protocol.WorkDoneProgressCreateParams{Token: p.token}) != nil {
		return // LSP forbids using a token that the editor refused
	}
	send := func(value any) {
		_ = s.client.Progress(ctx, &protocol.ProgressParams{Token: p.token, Value: encode(value)})
	}
	send(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: inert(title), Cancellable: &p.ours})
	changed := p.changed
	var rested <-chan time.Time
	for {
		select {
		case <-changed:
			send(&protocol.WorkDoneProgressReport{Kind: "report", Message: p.line.Load()})
			changed, rested = nil, time.After(reportEvery)
		case <-rested:
			changed = p.changed
		case outcome := <-p.ended:
			send(&protocol.WorkDoneProgressEnd{Kind: "end", Message: &outcome})
			return
		case <-ctx.Done():
			return
		}
	}
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:])
}
