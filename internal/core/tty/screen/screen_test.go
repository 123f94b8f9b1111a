package screen

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	os.Exit(m.Run())
}

const testRows, testCols = 6, 12

func fed(output ...string) *Screen {
	s := New(testRows, testCols, 100)
	for _, piece := range output {
		s.Feed([]byte(piece))
	}
	return s
}

// sequences fills each # of the given forms with a small number.
func sequences(forms ...string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		form := rapid.SampledFrom(forms).Draw(t, "form")
		for strings.Contains(form, "#") {
			form = strings.Replace(form, "#", fmt.Sprint(rapid.IntRange(0, testCols+1).Draw(t, "n")), 1)
		}
		return form
	})
}

func anyOutput() *rapid.Generator[string] {
	pieces := rapid.SliceOfN(sequences("a", "some text", "a line longer than the screen", "日本語", "e\u0301", "🙂", "\r\n", "\n", "\r", "\b", "\t",
		"\x1b[#A", "\x1b[#B", "\x1b[#C", "\x1b[#D", "\x1b[#E", "\x1b[#F", "\x1b[#G", "\x1b[#;#H", "\x1b[#d", "\x1b[#I", "\x1b[#Z",
		"\x1b[J", "\x1b[1J", "\x1b[2J", "\x1b[3J", "\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[#X", "\x1b[#@", "\x1b[#P",
		"\x1b[#L", "\x1b[#M", "\x1b[#S", "\x1b[#T", "x\x1b[#b", "\x1b[#;#r", "\x1bM", "\x1bD", "\x1bE", "\x1b7", "\x1b8", "\x1b[s", "\x1b[u",
		"\x1b[#m", "\x1b[m", "\x1b[42m", "\x1b[91;53m", "\x1b[38;5;#m", "\x1b[48:2::#:#:#m", "\x1b[4:3;58;2;#;#;#m",
		"\x1b[?1049h", "\x1b[?1049l", "\x1b[?47h", "\x1b[?47l", "\x1b[?#h", "\x1b[?#l", "\x1b[?69h\x1b[#;#s", "\x1b[?69l", "\x1b[4h", "\x1b[4l",
		"\x1b[?1002;1006;2004h", "\x1b[?1000l", "\x1b[?25l", "\x1b=", "\x1b[# q", "\x1b[>#u", "\x1b[<u", "\x1b[=#;#u", "\x1b[>4;#m",
		"\x1b(0", "\x1b(B", "\x1b)0", "\x0e", "\x0f", "\x1b[!p", "\x1bc", "\x1bPq#~\x1b\\",
		"\x1b]2;✳ #\a", "\x1b]8;;http://a/#;b\x1b\\", "\x1b]8;;\a", "\x1b]11;red\a", "\x1b]111\a"), 0, 40)
	return rapid.Map(pieces, func(pieces []string) string { return strings.Join(pieces, "") })
}

// describe is what decides how a screen looks, now and after more output.
func describe(s *Screen) string {
	var out []byte
	for _, p := range slices.Compact([]*page{s.main, s.page}) {
		for _, l := range p.lines {
			for x := range s.cols {
				c := cell{}
				if x < len(l.cells) {
					c = l.cells[x]
				}
				out = append(appendCells(out, []cell{c}), '|')
			}
			out = append(out, '\n')
		}
		out = fmt.Appendf(p.saved.appendTo(out, "saved"), "%v %v\n", p.saved.origin, p.kitty)
	}
	set, _ := s.switches()
	return fmt.Sprintf("%q\n%q %v %v %q %q", out, s.appendTo(nil, "cursor"), s.origin, s.margins, set, s.titles.current)
}

func TestASnapshotAtAnyByteCarriesOn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		output := anyOutput().Draw(t, "output")
		cut := rapid.IntRange(0, len(output)).Draw(t, "cut")
		original := fed(output[:cut])
		restored := fed(string(original.Snapshot(true)))
		restored.last = original.last // no sequence sets what REP repeats
		// The sequence or character that was cut must end as it would have.
		for rest := []byte(output[cut:]); len(original.unfinished) > 0 && len(rest) > 0; rest = rest[1:] {
			original.Feed(rest[:1])
			restored.Feed(rest[:1])
		}
		if want, got := describe(original), describe(restored); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	})
}

func TestWhereOutputIsCutDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		output, bytewise := anyOutput().Draw(t, "output"), fed()
		for i := range len(output) {
			bytewise.Feed([]byte{output[i]})
		}
		if want, got := fed(output).Snapshot(true), bytewise.Snapshot(true); !bytes.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestUndoAndRescueLeaveNoMode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		output := anyOutput().Draw(t, "output")
		output = output[:rapid.IntRange(0, len(output)).Draw(t, "cut")]
		undone, rescued := fed(output, string(fed(output).Release())), fed(output, Rescue)
		// Rescue leaves the colours, which may be the user's, and the origin, which is idle without margins.
		rescued.colours, rescued.origin = [3]string{}, false
		for _, s := range []*Screen{undone, rescued} {
			set, _ := s.switches()
			style := s.appendStyle(nil, cursor{})
			if s.page != s.main || len(set)+len(style)+len(s.kitty)+len(s.unfinished) > 0 || s.origin || s.margins != s.whole() || s.x != 0 {
				t.Fatalf("left %s", describe(s))
			}
		}
		if undone.main.used() > undone.y {
			t.Fatalf("the prompt would cover text: %s", describe(undone))
		}
	})
}

func TestNoOutputOrSizeBreaksTheGrid(t *testing.T) {
	noise := rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })
	huge := sequences("\x1b[99999999999999999999;#@", "\x1b[4294967295P", "\x1b[38;2m", "\x1b[2147483647L", "\x1b[99999999999m", "\x1b]")
	rapid.Check(t, func(t *rapid.T) {
		s := fed()
		for range 5 {
			s.Feed([]byte(rapid.OneOf(anyOutput(), anyOutput(), noise, huge).Draw(t, "output")))
			s.Snapshot(true)
			s.Resize(rapid.IntRange(0, 9).Draw(t, "rows"), rapid.IntRange(0, 20).Draw(t, "cols"))
			for _, l := range slices.Concat(s.main.lines, s.alt.lines) {
				if len(l.cells) > s.cols || l.inWide(0) || s.x > s.cols || s.y >= s.rows {
					t.Fatalf("out of bounds: %s", describe(s))
				}
			}
		}
	})
}

func TestResizingKeepsTextAndCursor(t *testing.T) {
	s := fed("one\r\n0123456789abcdef日本\r\n$ ls\b")
	s.Resize(3, 5)
	if got, want := string(s.Snapshot(true)), "one\r\n0123456789\r\nabcdef日本\r\n$ ls\x1b[3;4H"; got != want {
		t.Errorf("shrunk to %q, want %q", got, want)
	}
	s.Resize(3, 40)
	if got, want := string(s.Snapshot(false)), "abcdef日本\r\n$ ls\x1b[2;4H"; got != want {
		t.Errorf("grown to %q, want %q", got, want)
	}
}

func TestTheSnapshotOfPlainTextIsThatText(t *testing.T) {
	for _, text := range []string{"", "one\r\n\r\n", "a line longer than the screen\r\n$ ", strings.Repeat("line\r\n", 20)} {
		if got := fed(text).Snapshot(true); string(got) != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func TestHistoryAndLongSequencesAreBounded(t *testing.T) {
	s := fed("first\r\n", strings.Repeat("line\r\n", 1000), "\x1b]52;c;", strings.Repeat("A", 1<<20))
	snapshot := string(s.Snapshot(true))
	if n := strings.Count(snapshot, "line"); n != 100+testRows-1 || strings.Contains(snapshot, "AAA") {
		t.Errorf("%d lines in %d bytes", n, len(snapshot))
	}
	if restored := fed(snapshot, "AAAA\a"); restored.x != 0 {
		t.Error("the rest of the sequence was printed")
	}
}

func TestEffects(t *testing.T) {
	for output, want := range map[string]string{
		"text":                            "printed",
		"\a":                              "attention",
		"\x1b]9;Done\a":                   "attention",
		"\x1b]9;3 tests failed; see\a":    "attention",
		"\x1b]777;notify;title;body\a":    "attention",
		"\x1b]99;;Hello\x1b\\":            "attention",
		"\x1b]9;4;1;50\a\x1b]9;9;/home\a": "",
		"\x1b]99;i=1:p=?;\x1b\\":          "",
		"\x1b]777;precmd\a":               "",
		"\x1b]0;✳ title\a\x1b[?25l":       "",
		"\x1b[2;3H\x1b[6n":                "\x1b[2;3R",
		"\x1b[>5u\x1b[?u\x1b[c":           "\x1b[?5u\x1b[?62;22c",
		"\x1b[?2004h\x1b[?2004$p":         "\x1b[?2004;1$y",
		"\x1b[?69$p":                      "\x1b[?69;0$y",
		"\x1b]11;?\a":                     "\x1b]11;rgb:0000/0000/0000\x1b\\",
	} {
		s := fed()
		effects := s.Feed([]byte(output))
		got := string(effects.Replies)
		if effects.Printed {
			got += "printed"
		}
		if effects.Attention {
			got += "attention"
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
		if again := fed().Feed(s.Snapshot(true)); again.Attention || len(again.Replies) > 0 {
			t.Errorf("%q: the snapshot repeats it", output)
		}
	}
}

func TestASavedTitleComesBack(t *testing.T) {
	snapshot := fed("\x1b]2;✳ shell\a\x1b[22;0t\x1b]2;editor\a\x1b[23;0t").Snapshot(true)
	if want := "\x1b]2;✳ shell\x1b\\"; string(snapshot) != want {
		t.Errorf("got %q, want %q", snapshot, want)
	}
}
