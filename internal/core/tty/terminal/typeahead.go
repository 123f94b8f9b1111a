package terminal

import (
	"bytes"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// typeahead is what users type while there is no job yet.
type typeahead struct {
	draft   Draft
	entered string // the lines before the draft, each with its newline
	echoed  bool
}

func (t *typeahead) take() string {
	text := t.entered + t.draft.Text()
	*t = typeahead{}
	return text
}

// typeAhead keeps input for the job. The caller holds the lock.
func (s *Server) typeAhead(input []byte) {
	t := &s.ahead
	before := t.draft.Text()
	edit := t.draft.Press(input)
	switch {
	case edit.Cancelled:
		closeOnce(s.cancelled)
		return
	case edit.Entered && strings.TrimSpace(edit.Line) == "" && len(bytes.TrimSpace(input)) == 0:
		closeOnce(s.startNow)
		return
	}
	now := t.draft.Text()
	if edit.Entered {
		t.entered += edit.Line + "\n"
		now = edit.Line + "\n" + now
	}
	if !t.echoed {
		return
	}
	added, grew := strings.CutPrefix(now, before)
	if !grew {
		added = "\r" + ansi.EraseLineRight + now[strings.LastIndexByte(now, '\n')+1:]
	}
	s.draw([]byte(strings.ReplaceAll(added, "\n", "\r\n")))
}

// CollectText shows what users type from now on, while there is no job. The
// returned function ends that, and hands the text over, so that Run does not pass it on.
func (s *Server) CollectText() (finish func() (text string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ahead.echoed = true
	s.draw([]byte(ansi.SetModeBracketedPaste)) // A pasted newline is then no Enter.
	return func() string {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.draw([]byte(ansi.ResetModeBracketedPaste))
		if s.ahead.draft.Text() != "" {
			s.draw([]byte("\r\n"))
		}
		return s.ahead.take()
	}
}

func closeOnce(c chan struct{}) {
	select {
	case <-c:
	default:
		close(c)
	}
}
