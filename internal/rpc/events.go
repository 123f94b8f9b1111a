package rpc

import (
	"context"

	"go.lsp.dev/protocol"
)

// The notifications that the server adds to LSP's.
const (
	consentChanged = "tyba/consentChanged"
	sessionChanged = "tyba/sessionChanged"
	output         = "tyba/output"
)

// sendEvents tells the editor what the watcher saw.
func (s *server) sendEvents(ctx context.Context) {
	for _, event := range s.backlog.take() {
		switch {
		case ctx.Err() != nil:
			return
		case event.Consent != nil:
			_ = s.conn.Notify(ctx, consentChanged, event.Consent)
			s.documents.touchAll()
			s.lenses.raise()
		case event.Session != nil:
			_ = s.conn.Notify(ctx, sessionChanged, event.Session)
			s.followSetup(*event.Session)
		case event.Output != nil:
			_ = s.conn.Notify(ctx, output, event.Output)
			s.followOutput(*event.Output)
		default:
			s.show(protocol.MessageTypeWarning, event.Notice)
		}
	}
}
