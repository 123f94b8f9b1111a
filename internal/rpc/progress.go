package rpc

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"go.lsp.dev/protocol"

	"tyba-sidecar/internal/core/api"
)

// reportEvery keeps a chatty setup from flooding the editor's status line.
const reportEvery = 100 * time.Millisecond

// progress is one run of setup as $/progress shows it. Its methods never wait for the editor.
type progress struct {
	token   protocol.ProgressToken
	line    atomic.Pointer[string] // the last line of output
	changed signal
	ended   chan api.SetupState
}

func (s *server) startProgress(title string) *progress {
	p := &progress{token: protocol.String(rand.Text()), changed: newSignal(), ended: make(chan api.SetupState, 1)}
	go s.showProgress(s.live, p, title)
	return p
}

func (p *progress) report(output string) {
	if line := lastLine(output); line != "" {
		p.line.Store(new(inert(fmt.Sprintf("%.200s", line))))
		p.changed.raise()
	}
}

func (p *progress) finish(state api.SetupState) { p.ended <- state }

func (s *server) showProgress(ctx context.Context, p *progress, title string) {
	select {
	case <-s.speaking:
	case <-ctx.Done():
		return
	}
	if s.client.WorkDoneProgressCreate(ctx, &protocol.WorkDoneProgressCreateParams{Token: p.token}) != nil {
		return // LSP forbids using a token that the editor refused
	}
	send := func(value any) {
		_ = s.client.Progress(ctx, &protocol.ProgressParams{Token: p.token, Value: encode(value)})
	}
	send(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: inert(title), Cancellable: new(true)})
	for {
		select {
		case <-p.changed:
			send(&protocol.WorkDoneProgressReport{Kind: "report", Message: p.line.Load()})
			time.Sleep(reportEvery)
		case state := <-p.ended:
			send(&protocol.WorkDoneProgressEnd{Kind: "end", Message: new(string(state))})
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
