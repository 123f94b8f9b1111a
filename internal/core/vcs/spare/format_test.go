package spare

import (
	"testing"

	"tyba-sidecar/internal/testenv"
)

func TestStoredFormatsStillOpen(t *testing.T) {
	testenv.OpenSample[record](t, "spare.json")
}
