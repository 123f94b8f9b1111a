package rpc

import (
	"fmt"
	"strings"

	"go.lsp.dev/protocol"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/text"
)

// show puts a message before the user. Here and in every other notification,
// a failed write needs no handling: the stream then ends the server.
func (s *server) show(kind protocol.MessageType, message string) {
	_ = s.client.ShowMessage(s.root, &protocol.ShowMessageParams{Type: kind, Message: inert(message)})
}

// inert makes one line that no editor acts on. VS Code follows [text](target)
// in a message, even to a command; Markdown's other links need a line of their
// own, or show their target.
func inert(message string) string {
	return strings.NewReplacer("](", "] (", "\n", " ↵ ").Replace(text.Visible(strings.TrimSpace(message)))
}

// commandLine is what to type, in any folder, to do something to a session.
func commandLine(verb string, session api.Session) string {
	return fmt.Sprintf("`%s -C %s %s %s`", serverName, text.Quote(session.Repo), verb, text.Quote(session.Name))
}
