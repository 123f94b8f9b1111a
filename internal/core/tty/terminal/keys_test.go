package terminal

import (
	"slices"
	"testing"
)

func TestTheDetachKeyInEveryEncoding(t *testing.T) {
	for input, want := range map[string]bool{
		"\x1c":                     true,
		"\x1b[92;5u":               true,
		"\x1b[92;5:1u":             true,
		"\x1b[92;133u":             true, // with Num Lock
		"\x1b[1105::92;5u":         true, // in another layout
		"\x1b[27;5;92~":            true,
		"\\":                       false,
		"\x1b[92u":                 false,
		"\x1b[92;5:3u":             false, // its release
		"\x1b[92;7u":               false,
		"\x1b[99;5u":               false,
		"\x1b[200~\x1c\x1b[201~":   false,
		"\x1b[":                    false,
		"\x1b]11;rgb:\xff\x1b\x1b": false,
	} {
		before, detach := new(keyboard).cut([]byte("a" + input))
		if kept := map[bool]string{true: "a", false: "a" + input}[want]; detach != want || string(before) != kept {
			t.Errorf("%q: got %q and %v", input, before, detach)
		}
	}
}

func TestReportsAreToldFromKeys(t *testing.T) {
	reports := []string{"\x1b[I", "\x1b[O", "\x1b[3;4R", "\x1b[?62;22c", "\x1b[>1;10;0c", "\x1b[?1u", "\x1b[0n", "\x1b[?2026;2$y",
		"\x1b[48;24;80;0;0t", "\x1b]11;rgb:0/0/0\a", "\x1b]11;rgb:0/0/0\x1b\\", "\x1bP>|tmux 3.3\x1b\\", "\x1b[<35;1;1M"}
	keys := []string{"y", "é", "\r", "\x1b", "\x1b[A", "\x1bOP", "\x1bb", "\x1b]", "\x1b[13;2u", "\x1b[<0;1;1M", "\x1b[200~"}
	for _, input := range slices.Concat(reports, keys) {
		for token := range tokens([]byte(input)) {
			if isReport(token) != slices.Contains(reports, input) {
				t.Errorf("%q in %q is taken for the other kind", token, input)
			}
		}
	}
}
