package spare

import (
	"testing"

	"tyba-sidecar/internal/testenv"
)

func TestStoredFormatsStillOpen(t *testing.T) {
	testenv.OpenSample[Record](t, "spare.json")
	testenv.OpenSample[Record](t, "spare-ahead.json")
}
