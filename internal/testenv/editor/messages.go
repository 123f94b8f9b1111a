package editor

import (
	"encoding/json"
	"errors"

	"go.lsp.dev/jsonrpc2"
)

// Object is a JSON object, for writing params by hand.
type Object = map[string]any

// Notify sends a notification.
func (e *Editor) Notify(method string, params any) {
	e.t.Helper()
	_, err := e.stream.Write(e.t.Context(), jsonrpc2.NewNotification(method, e.encode(params)))
	e.check(err)
}

// Send sends a request and returns its id.
func (e *Editor) Send(method string, params any) int64 {
	e.t.Helper()
	id := e.lastID.Add(1)
	_, err := e.stream.Write(e.t.Context(), jsonrpc2.NewCall(jsonrpc2.NewNumberID(id), method, e.encode(params)))
	e.check(err)
	return id
}

// Answer waits for the response to a request; with 0, for one whose id is null.
func (e *Editor) Answer(id int64) (json.RawMessage, *jsonrpc2.Error) {
	e.t.Helper()
	response := e.take("an answer", func(msg jsonrpc2.Message) bool {
		response, ok := msg.(*jsonrpc2.Response)
		if !ok {
			return false
		}
		n, _ := response.ID().Number()
		return n == id
	}).(*jsonrpc2.Response)
	failure, _ := errors.AsType[*jsonrpc2.Error](response.Err())
	return json.RawMessage(response.Result()), failure
}

// Call makes a request that must succeed.
func Call[R any](e *Editor, method string, params any) (result R) {
	e.t.Helper()
	raw, failure := e.Answer(e.Send(method, params))
	if failure != nil {
		e.t.Fatalf("%s: %d %s", method, failure.Code, failure.Message)
	}
	e.check(json.Unmarshal(raw, &result))
	return result
}

// Fail makes a request that must fail.
func (e *Editor) Fail(method string, params any) *jsonrpc2.Error {
	e.t.Helper()
	raw, failure := e.Answer(e.Send(method, params))
	if failure == nil {
		e.t.Fatalf("%s succeeded with %s", method, raw)
	}
	return failure
}

// Await passes over the sidecar's messages of a method until one is wanted.
// So a series of calls also checks their order.
func Await[P any](e *Editor, method string, wanted func(P) bool) P {
	e.t.Helper()
	for {
		if params := next(e, method, func(P) bool { return true }); wanted(params) {
			return params
		}
	}
}

// next takes the first relevant message of a method, and leaves the others.
func next[P any](e *Editor, method string, relevant func(P) bool) (params P) {
	e.t.Helper()
	e.take("the awaited "+method, func(msg jsonrpc2.Message) bool {
		request, ok := msg.(jsonrpc2.RequestMessage)
		if !ok || request.Method() != method {
			return false
		}
		params = *new(P)
		return (request.Params() == nil || json.Unmarshal(request.Params(), &params) == nil) && relevant(params)
	})
	return params
}
