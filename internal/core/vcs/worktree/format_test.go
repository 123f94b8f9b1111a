package worktree

import (
	"testing"

	"tyba-sidecar/internal/testenv"
)

func TestStoredFormatsStillOpen(t *testing.T) {
	testenv.OpenSample[[]dropped](t, "dropped.json")
	testenv.OpenSample[[]string](t, "nested.json")
}
