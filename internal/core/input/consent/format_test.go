package consent

import (
	"testing"

	"tyba-sidecar/internal/testenv"
)

func TestStoredFormatsStillOpen(t *testing.T) {
	testenv.OpenSample[approval](t, "approval.json")
}
