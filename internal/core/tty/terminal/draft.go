package terminal

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"tyba-sidecar/internal/core/text"
)

// maxDraft bounds what is kept of one draft, in characters.
const maxDraft = 1 << 20

// Draft follows the text that a user is writing, from the keys alone. It knows
// the keys that every line editor has, so it is a good guess and no more.
type Draft struct {
	text     []rune
	recalled bool // a key such as Up may have brought text that was never typed
	pasting  bool
	rest     []byte // the start of a character that the last keys ended in
}

// Edit is what some keys did to a Draft.
type Edit struct {
	Entered     bool   // Enter was pressed
	Line        string // what it was pressed on
	Interrupted bool   // Escape or Ctrl-C was pressed
	Cancelled   bool   // it was Ctrl-C
}

// Text is what has been typed since the last Enter.
func (d *Draft) Text() string { return string(d.text) }

// Empty reports whether the input line can be taken to hold nothing.
func (d *Draft) Empty() bool { return len(d.text) == 0 && !d.recalled }

// Clear forgets the draft.
func (d *Draft) Clear() { d.text, d.recalled = nil, false }

// Press follows keys. The lines that they enter together count as one.
func (d *Draft) Press(keys []byte) (edit Edit) {
	keys = append(d.rest, keys...)
	whole := text.WholeRunes(keys)
	keys, d.rest = keys[:whole], bytes.Clone(keys[whole:])
	for token := range tokens(keys) {
		switch key := string(token); {
		case key == ansi.BracketedPasteStart, key == ansi.BracketedPasteEnd:
			d.pasting = key == ansi.BracketedPasteStart
		case token[0] != ansi.ESC:
			for _, char := range strings.ReplaceAll(key, "\r\n", "\r") {
				d.press(char, &edit)
			}
		case d.pasting:
		case key == "\x1b[A", key == "\x1bOA":
			d.recalled = true
		case key == "\x1b\r":
			d.add('\n')
		default:
			if char, isKey := decodeKey(token); isKey {
				d.press(char, &edit)
			}
		}
	}
	return edit
}

func (d *Draft) press(char rune, edit *Edit) {
	switch {
	case d.pasting && (char == '\r' || char == '\n'):
		d.add('\n')
	case char == '\r', char == '\n':
		if edit.Entered {
			edit.Line += "\n"
		}
		edit.Entered, edit.Line = true, edit.Line+d.Text()
		d.Clear()
	case char == '\t', !unicode.IsControl(char):
		d.add(char)
	case d.pasting:
	case char == ansi.ESC:
		edit.Interrupted = true
	case char == keyInterrupt:
		edit.Interrupted, edit.Cancelled = true, true
		d.Clear()
	case char == 'u'&0x1f:
		d.Clear()
	case char == 'w'&0x1f:
		words := strings.TrimRight(d.Text(), " ")
		d.text = []rune(words[:strings.LastIndexAny(words, " \n")+1])
	case char == ansi.DEL, char == ansi.BS:
		d.text = d.text[:max(len(d.text)-1, 0)]
	}
}

func (d *Draft) add(char rune) {
	if len(d.text) < maxDraft {
		d.text = append(d.text, char)
	}
}

// decodeKey gives the character of a lone Escape, or of a key in the kitty protocol or xterm's modifyOtherKeys.
func decodeKey(token []byte) (char rune, isKey bool) {
	const firstFunctionKey = 0xE000
	if len(token) == 1 {
		return ansi.ESC, true
	}
	key, pressed := encodedKey(token)
	code, _ := strconv.Atoi(key.codes[0])
	switch {
	case !pressed || code == 0 || code >= firstFunctionKey:
		return 0, false
	case key.modifiers == control:
		return rune(code) & 0x1f, true
	}
	return rune(code), key.modifiers == 0
}
