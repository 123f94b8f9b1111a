package privategit

import (
	"testing"

	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/testenv"
)

func TestStoredFormatsStillOpen(t *testing.T) {
	testenv.OpenSample[state](t, "sync.json")
	testenv.OpenSample[git.Refs](t, "mirror.json")
}
