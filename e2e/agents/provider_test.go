//go:build agents

package agents

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// answer ends every turn.
const answer = "The mock has answered."

// provider stands in for the APIs of Anthropic, OpenAI and Google. It asks once
// for the command that was ordered, and otherwise gives the answer.
type provider struct {
	mu      sync.Mutex
	command string
	last    turn
	turns   int
	paused  chan struct{} // while it is open, no turn is answered
}

// turn is a request of the agent's main loop, the one that offers tools.
type turn struct{ header, body string }

type obj = map[string]any

func (p *provider) order(command string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.command = command
}

// pause keeps the agent at work until resume is called.
func (p *provider) pause() (resume func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	paused := make(chan struct{})
	p.paused = paused
	return sync.OnceFunc(func() { close(paused) })
}

func (p *provider) awaitResumption(r *http.Request) {
	p.mu.Lock()
	paused := p.paused
	p.mu.Unlock()
	if paused != nil {
		select {
		case <-paused:
		case <-r.Context().Done():
		}
	}
}

func (p *provider) countTurns() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.turns
}

func (p *provider) lastTurn() turn {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.last
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	for _, api := range []struct {
		suffix, tool string
		reply        func(text, command string) []obj
	}{
		{"/messages", "Bash", anthropicReply},
		{"/responses", "exec_command", responsesReply},
		{"/chat/completions", "bash", chatReply},
		{":streamGenerateContent", "read_file", geminiReply},
	} {
		if strings.HasSuffix(r.URL.Path, api.suffix) {
			events := api.reply(p.next(r, string(body), api.tool))
			p.awaitResumption(r)
			stream(w, events)
			return
		}
	}
	http.NotFound(w, r)
}

// next records a turn and returns what to say, or the command to ask for. An
// agent's side requests, such as for a title, offer no tool.
func (p *provider) next(r *http.Request, body, tool string) (text, command string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !strings.Contains(body, `"name":"`+tool+`"`) {
		return "A title", ""
	}
	p.turns++
	p.last = turn{fmt.Sprint(r.Header), body}
	command, p.command = p.command, ""
	return answer, command
}

func stream(w http.ResponseWriter, events []obj) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if kind, named := event["type"]; named {
			_, _ = fmt.Fprintf(w, "event: %s\n", kind)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func anthropicReply(text, command string) []obj {
	block, delta, reason := obj{"type": "text", "text": ""}, obj{"type": "text_delta", "text": text}, "end_turn"
	if command != "" {
		block = obj{"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": obj{}}
		delta, reason = obj{"type": "input_json_delta", "partial_json": encode(obj{"command": command})}, "tool_use"
	}
	usage := obj{"input_tokens": 1, "output_tokens": 1}
	return []obj{
		{"type": "message_start", "message": obj{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": "mock", "content": []obj{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": obj{"stop_reason": reason}, "usage": usage},
		{"type": "message_stop"},
	}
}

func responsesReply(text, command string) []obj {
	item := obj{"type": "message", "role": "assistant", "id": "msg_" + rand.Text(), "content": []obj{{"type": "output_text", "text": text}}}
	if command != "" {
		item = obj{"type": "function_call", "call_id": "call_" + rand.Text(), "name": "exec_command", "arguments": encode(obj{"cmd": command})}
	}
	return []obj{
		{"type": "response.created", "response": obj{"id": "resp_1"}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": obj{"id": "resp_1"}},
	}
}

func chatReply(text, command string) []obj {
	delta, reason := obj{"content": text}, "stop"
	if command != "" {
		call := obj{"name": "bash", "arguments": encode(obj{"command": command, "description": "Run"})}
		delta, reason = obj{"tool_calls": []obj{{"index": 0, "id": "call_1", "type": "function", "function": call}}}, "tool_calls"
	}
	return []obj{{"choices": []obj{{"index": 0, "delta": delta, "finish_reason": reason}}}}
}

func geminiReply(text, command string) []obj {
	part := obj{"text": text}
	if command != "" {
		part = obj{"functionCall": obj{"name": "run_shell_command", "args": obj{"command": command}}}
	}
	return []obj{{"candidates": []obj{{"content": obj{"role": "model", "parts": []obj{part}}, "finishReason": "STOP"}}}}
}
