package screen

import (
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
)

// What the parser adds to a sequence's final byte for its prefix or intermediate.
const (
	question = '?' << parser.PrefixShift
	greater  = '>' << parser.PrefixShift
	less     = '<' << parser.PrefixShift
	equals   = '=' << parser.PrefixShift
	space    = ' ' << parser.IntermedShift
	bang     = '!' << parser.IntermedShift
	dollar   = '$' << parser.IntermedShift
	setG0    = '(' << parser.IntermedShift
	setG1    = ')' << parser.IntermedShift
)

const tabWidth = 8

// param is a sequence's ith parameter, or zero.
func param(params ansi.Params, i int) int {
	n, _, _ := params.Param(i, 0)
	return min(max(n, 0), parser.MaxParam)
}

func (s *Screen) control(b byte) {
	switch b {
	case ansi.BEL:
		s.effects.Attention = true
	case ansi.BS:
		s.moveBy(-1, 0)
	case ansi.HT:
		s.tab(1)
	case ansi.LF, ansi.VT, ansi.FF:
		s.x = s.column()
		s.lineFeed()
	case ansi.CR:
		s.x = 0
	case ansi.SO:
		s.shift = 1
	case ansi.SI:
		s.shift = 0
	}
}

func (s *Screen) escape(cmd ansi.Cmd) {
	switch cmd {
	case '7':
		s.saveCursor()
	case '8':
		s.restoreCursor()
	case 'D':
		s.control(ansi.LF)
	case 'E':
		s.x = 0
		s.lineFeed()
	case 'M':
		if s.y == s.margins.top {
			s.scroll(s.y, -1)
		}
		s.moveBy(0, -1)
	case 'c':
		s.reset()
	case '=', '>':
		s.keypad = cmd == '='
	case setG0 | '0', setG0 | 'B':
		s.graphics[0] = cmd.Final() == '0'
	case setG1 | '0', setG1 | 'B':
		s.graphics[1] = cmd.Final() == '0'
	}
}

func (s *Screen) csi(cmd ansi.Cmd, params ansi.Params) {
	if cmd == 'm' {
		s.pen.apply(params)
		return
	}
	// Each of these knows its own sequences, and passes over the rest.
	s.move(cmd, params)
	s.edit(cmd, params)
	s.configure(cmd, params)
	s.answer(cmd, params)
}

func (s *Screen) move(cmd ansi.Cmd, params ansi.Params) {
	n := max(param(params, 0), 1)
	switch cmd {
	case 'A':
		s.moveBy(0, -n)
	case 'B', 'e':
		s.moveBy(0, n)
	case 'C', 'a':
		s.moveBy(n, 0)
	case 'D':
		s.moveBy(-n, 0)
	case 'E':
		s.moveBy(-s.cols, n)
	case 'F':
		s.moveBy(-s.cols, -n)
	case 'G', '`':
		s.x = min(n, s.cols) - 1
	case 'H', 'f':
		s.moveTo(max(param(params, 1), 1)-1, n-1)
	case 'd':
		s.moveTo(s.x, n-1)
	case 'I':
		s.tab(n)
	case 'Z':
		s.x = max((s.column()+tabWidth-1)/tabWidth-n, 0) * tabWidth
	case 'r':
		s.setMargins(&s.margins.top, &s.margins.bottom, s.rows, params)
	case 's':
		if s.enabled(sideMargins) {
			s.setMargins(&s.margins.left, &s.margins.right, s.cols, params)
		} else {
			s.saveCursor()
		}
	case 'u':
		s.restoreCursor()
	}
}

func (s *Screen) edit(cmd ansi.Cmd, params ansi.Params) {
	l, n := s.lines[s.y], max(param(params, 0), 1)
	switch cmd {
	case 'J', question | 'J':
		s.eraseInPage(param(params, 0))
	case 'K', question | 'K':
		s.eraseInLine(param(params, 0))
	case 'X':
		s.erase(l, s.x, s.x+n)
	case '@':
		l.insert(s.x, min(n, s.cols), s.cols)
		s.erase(l, s.x, s.x+n)
	case 'P':
		s.deleteCells(n)
	case 'L':
		s.scrollAtCursor(-n)
	case 'M':
		s.scrollAtCursor(n)
	case 'S':
		s.scrollUp(n)
	case 'T':
		s.scroll(s.margins.top, -n)
	case 'b':
		for i := 0; i < n && s.last != 0; i++ {
			s.print(s.last)
		}
	}
}

// column is where the cursor shows, also while a wrap is pending.
func (s *Screen) column() int { return min(s.x, s.cols-1) }

// moveBy stops at a margin that it meets from the inside.
func (s *Screen) moveBy(dx, dy int) {
	top, bottom := 0, s.rows
	if s.y >= s.margins.top {
		top = s.margins.top
	}
	if s.y < s.margins.bottom {
		bottom = s.margins.bottom
	}
	s.x = min(max(s.column()+dx, 0), s.cols-1)
	s.y = min(max(s.y+dy, top), bottom-1)
}

func (s *Screen) moveTo(x, y int) {
	if s.origin {
		y = min(y+s.margins.top, s.margins.bottom-1)
	}
	s.x, s.y = min(x, s.cols-1), min(y, s.rows-1)
}

func (s *Screen) tab(n int) { s.x = max(s.x, min((s.x/tabWidth+n)*tabWidth, s.cols-1)) }

func (s *Screen) saveCursor() {
	s.saved = s.cursor
	s.saved.x = s.column()
}

func (s *Screen) restoreCursor() {
	s.cursor = s.saved
	s.x, s.y = s.column(), min(s.y, s.rows-1)
}

// setMargins sets one pair of margins, on a side of the given length.
func (s *Screen) setMargins(start, end *int, length int, params ansi.Params) {
	first, last := max(param(params, 0), 1), param(params, 1)
	if last == 0 || last > length {
		last = length
	}
	if first < last {
		*start, *end = first-1, last
		s.moveTo(0, 0)
	}
}

func (s *Screen) scrollAtCursor(n int) {
	if s.margins.top <= s.y && s.y < s.margins.bottom {
		s.scroll(s.y, n)
		s.x = s.margins.left
	}
}

func (s *Screen) eraseInLine(part int) {
	switch l := s.lines[s.y]; part {
	case 0:
		s.erase(l, s.x, s.cols)
	case 1:
		s.erase(l, 0, s.x+1)
	case 2:
		s.erase(l, 0, s.cols)
	}
}

func (s *Screen) eraseInPage(part int) {
	s.eraseInLine(part)
	switch part {
	case 0:
		s.eraseRows(s.y+1, s.rows)
	case 1:
		s.eraseRows(0, s.y)
	case 2:
		s.eraseRows(0, s.rows)
	case 3:
		s.history = history{limit: s.history.limit}
	}
}
