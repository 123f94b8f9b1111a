package testenv

import (
	"strings"
	"testing"
)

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test, which goes on, unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// Contains does the same unless got holds every part.
func Contains(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

// Lacks does the same if got holds part.
func Lacks(t testing.TB, got, part string) {
	t.Helper()
	if i := strings.Index(got, part); i >= 0 {
		t.Errorf("found %q in %q", part, got[max(0, i-200):min(len(got), i+200)])
	}
}
