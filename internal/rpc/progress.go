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

// progress is one run of setup, or one slow request, as $/progress shows it. Its methods never wait for the editor.
type progress struct {
	token   protocol.ProgressToken
	ours    bool                   // the server made the token, and the editor may cancel by it
	line    atomic.Pointer[string] // the last line of output
	changed signal
	ended   chan string
}

// startProgress uses the token that a request brought or, given nil, asks the editor for one.
func (s *server) startProgress(title string, token protocol.ProgressToken) *progress {
	p := &progress{token: token, changed: newSignal(), ended: make(chan string, 1)}
	if token == nil {
		p.token, p.ours = protocol.String(rand.Text()), true
	}
	go s.showProgress(s.live, p, title)
	return p
}

func (p *progress) report(output string) {
	if line := lastLine(output); line != "" {
		p.line.Store(new(inert(fmt.Sprintf("%.200s", line))))
		p.changed.raise()
	}
}

func (p *progress) finish(outcome string) { p.ended <- outcome }

func (s *server) showProgress(ctx context.Context, p *progress, title string) {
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
	for {
		select {
		case <-p.changed:
			send(&protocol.WorkDoneProgressReport{Kind: "report", Message: p.line.Load()})
			time.Sleep(reportEvery)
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
