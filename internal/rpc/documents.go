package rpc

import (
	"maps"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"tyba-sidecar/internal/core"
)

// documents holds the open buffers that core can say something about, and
// knows which files' diagnostics are out of date.
type documents struct {
	changed signal
	marked  map[uri.URI]bool // the files with diagnostics on show; only the publisher touches it

	mu       sync.Mutex
	buffers  map[uri.URI]string
	stale    map[uri.URI]bool
	allStale bool
}

func newDocuments() *documents {
	return &documents{changed: newSignal(), marked: map[uri.URI]bool{}, buffers: map[uri.URI]string{}, stale: map[uri.URI]bool{}}
}

func diagnosable(file uri.URI) bool { return file.IsFile() && core.Diagnosable(file.FsPath()) }

// set records a file's buffer, or with nil that it has none.
func (d *documents) set(file uri.URI, text *string) {
	if !diagnosable(file) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if text == nil {
		delete(d.buffers, file)
	} else {
		d.buffers[file] = *text
	}
	d.stale[file] = true
	d.changed.raise()
}

// buffer is nil unless the file is open.
func (d *documents) buffer(file uri.URI) []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	if text, open := d.buffers[file]; open {
		return []byte(text)
	}
	return nil
}

func (d *documents) anyOpen() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.buffers) > 0
}

func (d *documents) touchAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.allStale = true
	d.changed.raise()
}

// takeStale returns the files to diagnose again. closed are those that deserve it unopened.
func (d *documents) takeStale(closed map[uri.URI]bool) map[uri.URI]bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	stale := d.stale
	if d.allStale {
		maps.Copy(stale, closed)
		maps.Copy(stale, d.marked)
		for file := range d.buffers {
			stale[file] = true
		}
	}
	d.stale, d.allStale = map[uri.URI]bool{}, false
	return stale
}

func (s *server) didOpen(p protocol.DidOpenTextDocumentParams) {
	s.documents.set(p.TextDocument.URI, &p.TextDocument.Text)
}

func (s *server) didChange(p protocol.DidChangeTextDocumentParams) {
	var text *string // stays unknown after a partial change, which the server did not ask for
	if n := len(p.ContentChanges); n > 0 {
		if whole, ok := p.ContentChanges[n-1].(*protocol.TextDocumentContentChangeWholeDocument); ok {
			text = &whole.Text
		}
		s.documents.set(p.TextDocument.URI, text)
	}
}

// didSave looks at every file again, because the settings decide what .env may hold.
func (s *server) didSave(p protocol.DidSaveTextDocumentParams) {
	if diagnosable(p.TextDocument.URI) {
		s.documents.touchAll()
		s.lenses.raise()
	}
}

func (s *server) didClose(p protocol.DidCloseTextDocumentParams) {
	s.documents.set(p.TextDocument.URI, nil)
}
