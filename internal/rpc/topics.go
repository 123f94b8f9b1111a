package rpc

import "tyba-sidecar/internal/core/api"

// topic names a notification that the server adds to LSP's. P is the type of its params.
type topic[P any] string

// Each comment here is the notification's entry in docs/protocol.md.
const (
	// A .tyba/ file or its approval changed. With `session` set it is that session's review,
	// which is followed once a request or an open document has named it.
	consentTopic topic[api.Review] = "tyba/consentChanged"
	// A session was made, changed or, with `removed`, went.
	sessionTopic topic[api.Session] = "tyba/sessionChanged"
	// Setup or a headless agent wrote something.
	outputTopic topic[api.Output] = "tyba/output"
)
