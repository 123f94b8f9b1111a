package terminal

import "testing"

func TestADraftFollowsTheCommonKeys(t *testing.T) {
	for _, c := range []struct {
		keys  []string
		text  string
		empty bool
		last  Edit
	}{
		{keys: []string{"ab", "\x7f"}, text: "a"},
		{keys: []string{"\xc3", "\xa9\x7f"}, empty: true},
		{keys: []string{"one two\x17"}, text: "one "},
		{keys: []string{"one", "\x15"}, empty: true},
		{keys: []string{"one", "\x1b[99;5u"}, empty: true, last: Edit{Interrupted: true, Cancelled: true}},
		{keys: []string{"one", "\x1b"}, text: "one", last: Edit{Interrupted: true}},
		{keys: []string{"one", "\x1b[13u"}, empty: true, last: Edit{Entered: true, Line: "one"}},
		{keys: []string{"one", "\x1b[13;2u"}, text: "one"},
		{keys: []string{"one\r\ntwo\rthree"}, text: "three", last: Edit{Entered: true, Line: "one\ntwo"}},
		{keys: []string{"\x1b[200~one\r", "two\x03\x1b[201~"}, text: "one\ntwo"},
		{keys: []string{"\x1b[A"}},
		{keys: []string{"\x1b[D\x1b[<0;3;4M"}, empty: true},
	} {
		var draft Draft
		var last Edit
		for _, keys := range c.keys {
			last = draft.Press([]byte(keys))
		}
		if draft.Text() != c.text || draft.Empty() != c.empty || last != c.last {
			t.Errorf("%q: got %q, empty %t, %+v", c.keys, draft.Text(), draft.Empty(), last)
		}
	}
}
