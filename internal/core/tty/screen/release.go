package screen

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	// endSequence ends whatever sequence a terminal is in. Some end a string only at ST.
	endSequence = "\x18\x1b\\"
	popAllKitty = "\x1b[<16u"
)

// Rescue makes a terminal in an unknown state fit for a shell. It enters the
// alternate screen first, because leaving that when not on it moves the cursor.
const Rescue = endSequence + "\x1b[?2026l\x1b[?1049h" + popAllKitty + "\x1b[?1049l" + popAllKitty +
	"\x1b7\x1b[?69l\x1b[r\x1b8" +
	"\x1b[?1;5;9;1000;1002;1003;1004;1005;1006;1015;1016;2004;2031;2048l\x1b[?7;25h" +
	"\x1b[4l\x1b>\x1b[0 q\x1b[>4;0m\x1b(B\x1b)B\x0f\x1b]8;;\x1b\\\x1b[0m" + newline

// Undo returns the bytes that bring a terminal in this state back to its main
// screen and its default modes. They touch nothing that the program did not.
func (s *Screen) Undo() []byte {
	var out []byte
	if len(s.unfinished) > 0 {
		out = append(out, endSequence...)
	}
	if s.page == s.alt {
		out = append(s.alt.appendKittyPop(out), ansi.ResetModeAltScreenSaveCursor...)
	}
	out = s.main.appendKittyPop(out)
	_, undo := s.switches()
	out = append(out, undo...)
	at := s.mainCursor()
	if s.origin || at.origin || s.margins != s.whole() {
		out = append(out, ansi.ResetModeOrigin+"\x1b[r"+ansi.CursorPosition(at.x+1, at.y+1)...)
	}
	if s.page == s.alt {
		out = cursor{}.appendStyle(out, s.cursor) // Not every terminal restores the whole style on leaving that page.
	}
	return cursor{}.appendStyle(out, *at)
}

// Release is Undo, and then a move to a fresh line below all text, for a shell's prompt.
func (s *Screen) Release() []byte {
	at := s.mainCursor()
	return append(s.Undo(), strings.Repeat(newline, max(s.main.used()-at.y, min(at.x, 1)))...)
}

// mainCursor is the cursor of the main page, also while the alternate one shows.
func (s *Screen) mainCursor() *cursor {
	if s.page == s.alt {
		return &s.main.saved
	}
	return &s.cursor
}

func (p *page) appendKittyPop(out []byte) []byte {
	if len(p.kitty) == 0 {
		return out
	}
	return append(out, ansi.PopKittyKeyboard(len(p.kitty))...)
}
