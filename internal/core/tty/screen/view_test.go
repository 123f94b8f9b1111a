package screen

import (
	"slices"
	"testing"
)

func TestAViewShowsTheTextAroundTheCursor(t *testing.T) {
	for output, want := range map[string]string{
		"above\r\n> ":                          "above\n> ‸",
		"> \x1b7\x1b[7mT\x1b[0;2mry this\x1b8": "\n> ‸",
		"> \x1b7typed\x1b8":                    "\n> ‸typed",
		"日本\x1b[3C":                            "\n日本   ‸",
	} {
		s := New(5, 20, 0)
		s.Feed([]byte(output))
		if got := s.View().Around; got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestStatusReportsAreHeardWhereverOutputIsCut(t *testing.T) {
	const output = StatusQuery + "\x1b]7501;state=blocked:id=a/b:msg=w6k=\a\x1b]7501;state=done:msg=!\x1b\\"
	want := []Status{{Part: "a/b", State: "blocked", Message: "é"}, {State: "done"}}
	for cut := range len(output) {
		s := New(5, 20, 0)
		first, second := s.Feed([]byte(output[:cut])), s.Feed([]byte(output[cut:]))
		if got := append(first.Statuses, second.Statuses...); !slices.Equal(got, want) || first.AsksForStatus == second.AsksForStatus {
			t.Errorf("cut at %d: got %+v and %+v", cut, first, second)
		}
	}
}
