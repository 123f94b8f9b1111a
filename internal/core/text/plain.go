package text

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Plain turns a program's output into text: colours and cursor movements go,
// and a CR, as progress bars write it, starts a new line.
func Plain(s string) string {
	s = strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
	if strings.Contains(s, "\x1b") {
		// Line by line, or a sequence that is never closed would swallow all that follows.
		lines := strings.Split(string([]rune(s)), "\n")
		for i, line := range lines {
			lines[i] = ansi.Strip(line)
		}
		s = strings.Join(lines, "\n")
	}
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, s)
}

// PlainWriter is Plain for a stream. Close passes on what it held back.
type PlainWriter struct {
	Out  io.Writer
	held []byte
}

func (w *PlainWriter) Write(p []byte) (int, error) {
	data := p
	if len(w.held) > 0 {
		data = append(w.held, p...)
	}
	cut := finished(data)
	plain := data[:cut]
	if slices.ContainsFunc(plain, func(b byte) bool { return (b < ' ' || b > '~') && b != '\n' }) {
		plain = []byte(Plain(string(plain)))
	}
	_, err := w.Out.Write(plain)
	w.held = bytes.Clone(data[cut:])
	return len(p), err
}

// Close leaves Out open.
func (w *PlainWriter) Close() error {
	_, err := io.WriteString(w.Out, Plain(string(w.held)))
	w.held = nil
	return err
}

// finished is the length of data without a last escape sequence, CRLF or
// character that the next write may complete.
func finished(data []byte) int {
	const longestSequence = 512
	from := max(0, len(data)-longestSequence)
	from += bytes.LastIndexByte(data[from:], '\n') + 1
	if escape := bytes.IndexByte(data[from:], ansi.ESC); escape >= 0 {
		return from + escape
	}
	if bytes.HasSuffix(data, []byte("\r")) {
		return len(data) - 1
	}
	return WholeRunes(data)
}

// WholeRunes is the length of data without a last character that is cut short.
func WholeRunes(data []byte) int {
	for start := len(data) - 1; start >= max(0, len(data)-utf8.UTFMax); start-- {
		if utf8.RuneStart(data[start]) && !utf8.FullRune(data[start:]) {
			return start
		}
	}
	return len(data)
}
