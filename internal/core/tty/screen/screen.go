// Package screen follows what a program writes to a terminal, so that another
// terminal can be brought to the same state, or back out of it. It does no I/O,
// and nothing that it returns repeats a query or a bell.
//
// It keeps its own grid because x/vt hides much of what a snapshot needs (the
// pen, the margins, wrapped lines, the main screen behind the alternate one)
// and drops a wide character that meets the right edge.
package screen

import (
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
)

// maxSequence is how much of one escape sequence is kept. Longer ones carry
// images or the clipboard, which are no part of a snapshot.
const maxSequence = 8 << 10

func init() {
	// The parser ends a string at the byte 0x9C, which in UTF-8 is part of
	// characters such as the ✳ in Claude's title.
	for _, state := range []parser.State{parser.OscStringState, parser.DcsStringState} {
		parser.Table.AddOne(ansi.ST, state, parser.PutAction, state)
	}
}

// Screen is the state of one terminal. It is not safe for concurrent use.
type Screen struct {
	rows, cols int
	state
	history history
	titles  titles

	parser     *ansi.Parser
	unfinished []byte // the sequence or character that the last write ended in
	effects    Effects
}

// state is what a full reset clears.
type state struct {
	*page     // the one that shows
	main, alt *page
	cursor
	modes
	margins margins
	last    rune  // for REP
	look    *look // the last that was made
}

// cursor is what DECSC saves.
type cursor struct {
	x, y     int // x is one past the last column while a wrap is pending
	pen      pen
	graphics [2]bool // whether G0 and G1 draw lines
	shift    int     // which of the two is in use
	origin   bool
}

// margins is the part of the page that scrolls; bottom and right lie outside it.
type margins struct{ top, bottom, left, right int }

// Effects is what output does besides changing the screen.
type Effects struct {
	Printed   bool   // it held text, and not only queries or modes
	Attention bool   // it rang the bell or sent a notification
	Replies   []byte // a terminal's answers to its queries
	// AsksForStatus says that it asked whether it may report its status. See StatusQuery.
	AsksForStatus bool
	Statuses      []Status // what it reported of itself, oldest first
	Titles        []string // the window titles that it set, oldest first
}

// New returns a blank screen, of at least one row and two columns, that
// remembers up to scrollback lines above it.
func New(rows, cols, scrollback int) *Screen {
	s := &Screen{rows: max(rows, 1), cols: max(cols, 2), history: history{limit: scrollback}, parser: new(ansi.Parser)}
	s.parser.SetParamsSize(parser.MaxParamsSize)
	s.parser.SetDataSize(maxSequence)
	s.parser.SetHandler(ansi.Handler{Execute: s.control, HandleEsc: s.escape, HandleCsi: s.csi, HandleOsc: s.osc})
	s.reset()
	return s
}

func (s *Screen) reset() {
	main := newPage(s.rows)
	s.state = state{page: main, main: main, alt: newPage(s.rows), margins: s.whole()}
}

func (s *Screen) whole() margins { return margins{bottom: s.rows, right: s.cols} }

// Feed applies a program's output, which may be cut anywhere.
func (s *Screen) Feed(output []byte) Effects {
	s.effects = Effects{}
	for len(output) > 0 {
		output = output[s.step(output):]
	}
	return s.effects
}

// step applies the start of output, and returns how many bytes that was.
func (s *Screen) step(output []byte) int {
	b := output[0]
	switch {
	case s.parser.State() != parser.GroundState:
		return s.parse(output)
	case len(s.unfinished) > 0 || b >= utf8.RuneSelf:
		return s.decode(b)
	case printable(b):
		return s.printASCII(output)
	case b == ansi.ESC:
		return s.parse(output)
	}
	s.control(b)
	return 1
}

func printable(b byte) bool { return ' ' <= b && b <= '~' }

// parse hands the parser one sequence, or as much of it as there is.
func (s *Screen) parse(output []byte) int {
	for i, b := range output {
		if b < utf8.RuneSelf || s.parser.State() == parser.OscStringState {
			s.parser.Advance(b)
		}
		switch {
		case s.parser.State() == parser.GroundState:
			s.unfinished = s.unfinished[:0]
			return i + 1
		case b == ansi.ESC: // it ends the sequence before it
			s.unfinished = append(s.unfinished[:0], b)
		case b >= ' ' && len(s.unfinished) < maxSequence:
			s.unfinished = append(s.unfinished, b)
		}
	}
	return len(output)
}

// decode takes one byte of a UTF-8 character, and drops what is malformed.
func (s *Screen) decode(b byte) int {
	if len(s.unfinished) > 0 && utf8.RuneStart(b) {
		s.unfinished = s.unfinished[:0]
		return 0
	}
	s.unfinished = append(s.unfinished, b)
	if utf8.FullRune(s.unfinished) {
		if char, size := utf8.DecodeRune(s.unfinished); size > 1 && char > ansi.APC {
			s.print(char)
		}
		s.unfinished = s.unfinished[:0]
	}
	return 1
}
