package text_test

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/text"
	"tyba-sidecar/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	m.Run()
}

// output is what programs print, and what they should not.
var output = rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{
	"word", " ", "é", "世", "\n", "\r\n", "\r", "\t", "\a", "\x00", "\xff", "\u202e", "\u009b",
	"\x1b[31m", "\x1b[2K", "\x1b]0;title\a", "\x1b]8;;link\x1b\\", "\x1b]", "\x1bP",
})), func(parts []string) string { return strings.Join(parts, "") })

func TestVisible(t *testing.T) {
	for s, want := range map[string]string{
		"olá\t世界\n":     "olá\t世界\n",
		"a\rb\x1b[m":    "a<U+000D>b<U+001B>[m",
		"\u202e\u200b":  "<U+202E><U+200B>",
		"\u00a0\ufe0f":  "<U+00A0><U+FE0F>",
		"\u3164caf\xe9": "<U+3164>caf<0xE9>",
	} {
		if got := text.Visible(s); got != want {
			t.Errorf("Visible(%q) = %q, want %q", s, got, want)
		}
	}
}

func TestPlain(t *testing.T) {
	for s, want := range map[string]string{
		"\x1b[1;31merror\x1b[m\r\n":      "error\n",
		"10%\r20%":                       "10%\n20%",
		"\x1b]8;;url\x1b\\link\a":        "link",
		"a\x1b]never closed\nnext\nlast": "a\nnext\nlast",
	} {
		if got := text.Plain(s); got != want {
			t.Errorf("Plain(%q) = %q, want %q", s, got, want)
		}
	}
}

func TestNothingShownCanActOnATerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.OneOf(output, rapid.String()).Draw(t, "text")
		if strings.Contains(text.Line(s), "\n") {
			t.Fatalf("Line gave %q", text.Line(s))
		}
		for _, shown := range []string{text.Visible(s), text.Line(s), text.Plain(s)} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool {
				return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
			}) {
				t.Fatalf("shown as %q", shown)
			}
		}
	})
}

func TestPlainWriterDoesNotDependOnHowWritesFall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := output.Draw(t, "output")
		var got strings.Builder
		writer := text.PlainWriter{Out: &got}
		for rest := []byte(s); len(rest) > 0; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "size")
			_, _ = writer.Write(rest[:n])
			rest = rest[n:]
		}
		if err := writer.Close(); err != nil || got.String() != text.Plain(s) {
			t.Fatalf("got %q, %v; want %q", got.String(), err, text.Plain(s))
		}
	})
}

func TestAShellReadsAQuotedWordBack(t *testing.T) {
	testenv.Check(t, 30, func(t *rapid.T) {
		word := rapid.StringOf(rapid.RuneFrom([]rune("a-/ '\"\\$`*~#;\né"))).Draw(t, "word")
		if got, err := exec.Command("sh", "-c", "printf '<%s>' "+text.Quote(word)).Output(); string(got) != "<"+word+">" {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
