package screen

import (
	"slices"

	"github.com/clipperhouse/displaywidth"
)

// maxMarks bounds the combining characters of one cell, in bytes.
const maxMarks = 32

// page is the main or the alternate screen.
type page struct {
	lines []*line
	saved cursor
	kitty []int // the stack of kitty keyboard flags, which each page has to itself
}

func newPage(rows int) *page {
	p := &page{lines: make([]*line, rows)}
	for y := range p.lines {
		p.lines[y] = new(line)
	}
	return p
}

// used is the number of rows down to the last that shows anything.
func (p *page) used() int {
	n := len(p.lines)
	for n > 0 && len(p.lines[n-1].text()) == 0 {
		n--
	}
	return n
}

// printASCII prints the run of plain text that output starts with, as far as
// the end of the row, and returns its length.
func (s *Screen) printASCII(output []byte) int {
	if s.graphics[s.shift] {
		s.print(lineDrawing(output[0]))
		return 1
	}
	n, room := 1, min(len(output), s.cols-s.x)
	for n < room && printable(output[n]) {
		n++
	}
	cells, look := s.advance(n), s.lookOf(s.pen)
	for i, b := range output[:len(cells)] {
		cells[i] = cell{char: rune(b), look: look}
	}
	s.last = rune(output[n-1])
	return n
}

// lookOf shares one look among the cells that are drawn in a row with one pen.
func (s *Screen) lookOf(p pen) *look {
	if p == (pen{}) {
		return nil
	}
	if s.look == nil || s.look.pen != p {
		s.look = &look{pen: p}
	}
	return s.look
}

// lineDrawing maps a byte of the DEC special graphics set.
func lineDrawing(b byte) rune {
	if b < '`' {
		return rune(b)
	}
	return []rune("◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")[b-'`']
}

func (s *Screen) print(char rune) {
	width := displaywidth.Rune(char)
	if 0x1F1E6 <= char && char <= 0x1F1FF {
		width = 1 // it takes two regional indicators to make a flag
	}
	if width == 0 {
		s.combine(char)
		return
	}
	s.put(cell{char: char, look: s.lookOf(s.pen)}, width)
	s.last = char
}

func (s *Screen) put(c cell, width int) {
	cells := s.advance(width)
	cells[0] = c
	if width > 1 {
		cells[1] = cell{char: tail}
	}
}

// combine adds a mark to the character before the cursor.
func (s *Screen) combine(mark rune) {
	l, x := s.lines[s.y], s.x-1
	if x < 0 || x >= len(l.cells) {
		return
	}
	if l.inWide(x) {
		x--
	}
	if marked := l.cells[x].look.orPlain(); len(marked.marks) < maxMarks {
		marked.marks += string(mark)
		l.cells[x].look = &marked
	}
}

// advance moves the cursor over n cells, wrapping first if they do not fit,
// and returns them to be filled.
func (s *Screen) advance(n int) []cell {
	s.effects.Printed = true
	if s.x+n > s.cols {
		if s.enabled(autoWrap) {
			s.lines[s.y].wrapped = true
			s.x = 0
			s.lineFeed()
		} else {
			s.x = s.cols - n
		}
	}
	if s.inserting {
		s.lines[s.y].insert(s.x, n, s.cols)
	}
	s.x += n
	return s.lines[s.y].span(s.x-n, s.x)
}

func (s *Screen) lineFeed() {
	if s.y == s.margins.bottom-1 {
		s.scrollUp(1)
	} else {
		s.y = min(s.y+1, s.rows-1)
	}
}

// scrollUp scrolls the margins, and keeps what leaves the top of the main page.
func (s *Screen) scrollUp(n int) {
	if s.page == s.main && s.margins.top == 0 && s.fullWidth() {
		for _, l := range s.lines[:min(n, s.margins.bottom)] {
			s.history.push(l)
		}
	}
	s.scroll(s.margins.top, n)
}

func (s *Screen) fullWidth() bool { return s.margins.right-s.margins.left == s.cols }

// scroll moves the rows from top to the bottom margin up by n, or down by -n.
func (s *Screen) scroll(top, n int) {
	lines := s.lines[top:s.margins.bottom]
	if n < 0 {
		slices.Reverse(lines)
		defer slices.Reverse(lines)
		n = -n
	}
	n = min(n, len(lines))
	left, right := s.margins.left, s.margins.right
	for y, from := range lines[n:] {
		if s.fullWidth() {
			lines[y], lines[y+n] = from, lines[y]
		} else {
			copy(lines[y].span(left, right), from.span(left, right))
		}
	}
	for _, l := range lines[len(lines)-n:] {
		s.erase(l, left, right)
	}
}

// erase blanks columns [from, to) in the pen's background colour.
func (s *Screen) erase(l *line, from, to int) {
	if from >= s.cols {
		return
	}
	if to >= s.cols {
		to, l.wrapped = s.cols, false
		l.cut(from)
		if s.pen.background == 0 {
			return
		}
	}
	cells, look := l.span(from, to), s.lookOf(pen{background: s.pen.background})
	for i := range cells {
		cells[i] = cell{look: look}
	}
}

func (s *Screen) eraseRows(from, to int) {
	for _, l := range s.lines[from:to] {
		s.erase(l, 0, s.cols)
	}
}

// deleteCells pulls the rest of the cursor's line n columns to the left.
func (s *Screen) deleteCells(n int) {
	l, n := s.lines[s.y], min(n, s.cols-s.x)
	l.span(s.x, s.x+n)
	l.cells = slices.Delete(l.cells, s.x, s.x+n)
	s.erase(l, s.cols-n, s.cols)
}
