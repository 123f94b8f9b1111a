package editor

import (
	"encoding/json"
	"maps"
	"os"
	"strings"

	"go.lsp.dev/uri"
)

// capabilities are those of an editor that can do all that the sidecar uses.
const capabilities = `{
	"window": {"workDoneProgress": true},
	"workspace": {"workspaceFolders": true, "codeLens": {"refreshSupport": true}},
	"textDocument": {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}}}`

// Initialize opens a folder. Members of overrides replace those of the params.
//
//nolint:misspell // the name is LSP's
func (e *Editor) Initialize(root string, overrides Object) {
	e.t.Helper()
	params := Object{"processId": os.Getpid(), "rootUri": uri.File(root), "capabilities": json.RawMessage(capabilities)}
	maps.Copy(params, overrides)
	Call[Object](e, "initialize", params)
	e.Notify("initialized", Object{})
}

// Quit leaves as LSP prescribes, and returns the sidecar's exit code.
func (e *Editor) Quit() int {
	e.t.Helper()
	Call[any](e, "shutdown", nil)
	e.Notify("exit", nil)
	return e.ExitCode()
}

// Document is the params that name a file.
func Document(path string) Object { return Object{"textDocument": Object{"uri": uri.File(path)}} }

// Open opens a file with the text that the editor made of it.
func (e *Editor) Open(path, text string) {
	e.Notify("textDocument/didOpen", Object{"textDocument": Object{"uri": uri.File(path), "languageId": "sh", "version": 1, "text": text}})
}

// Edit replaces the text of a buffer.
func (e *Editor) Edit(path, text string) {
	e.Notify("textDocument/didChange", Object{
		"textDocument":   Object{"uri": uri.File(path), "version": e.lastID.Add(1)},
		"contentChanges": []Object{{"text": text}},
	})
}

// Save edits a buffer and writes it to disk.
func (e *Editor) Save(path, text string) {
	e.Edit(path, text)
	e.check(os.WriteFile(path, []byte(text), 0o600))
	e.Notify("textDocument/didSave", Document(path))
}

// Command is what a lens or a code action runs.
type Command struct {
	Title     string            `json:"title"`
	Command   string            `json:"command"`
	Arguments []json.RawMessage `json:"arguments"`
}

// Lenses lists the commands above a file.
func (e *Editor) Lenses(path string) []Command {
	e.t.Helper()
	var commands []Command
	for _, lens := range Call[[]struct{ Command Command }](e, "textDocument/codeLens", Document(path)) {
		commands = append(commands, lens.Command)
	}
	return commands
}

// Click runs the first lens whose title holds label, and returns its result.
func Click[R any](e *Editor, path, label string) (result R) {
	e.t.Helper()
	lenses := e.Lenses(path)
	for _, lens := range lenses {
		if strings.Contains(lens.Title, label) {
			return Call[R](e, "workspace/executeCommand", lens)
		}
	}
	e.t.Fatalf("no lens says %q: %s", label, lenses)
	return result
}

// Diagnostic is a remark on a file.
type Diagnostic struct {
	Range    struct{ Start struct{ Line int } }
	Severity int
	Message  string
}

// AwaitDiagnostics waits until a file has some diagnostics, or none.
func (e *Editor) AwaitDiagnostics(path string, some bool) []Diagnostic {
	e.t.Helper()
	type published struct {
		URI         uri.URI
		Diagnostics []Diagnostic
	}
	for {
		found := next(e, "textDocument/publishDiagnostics", func(p published) bool { return p.URI.FsPath() == path }).Diagnostics
		if (len(found) > 0) == some {
			return found
		}
	}
}

// AwaitMessage waits for a message to the user that holds part.
func (e *Editor) AwaitMessage(part string) string {
	e.t.Helper()
	return Await(e, "window/showMessage", func(p struct{ Message string }) bool { return strings.Contains(p.Message, part) }).Message
}
