package fault

import (
	"errors"
	"testing"
)

func TestAMessageWithOutputHasABriefForm(t *testing.T) {
	for message, want := range map[string]string{
		"it is locked\n": "",
		"the check exited with status 1:\nok\n2 tests failed\nbye":   "the check exited with status 1: 2 tests failed",
		"nothing was committed: error: no subject\nSee the guide.":   "nothing was committed: error: no subject",
		"nothing was committed: linting\na.js: error: unused x\nbye": "nothing was committed: linting … a.js: error: unused x",
	} {
		if got := Refusal(errors.New(message)).Brief; got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}
