// Package e2e drives the real binary as a user would, with real git, shells and sandboxes.
package e2e

import (
	"testing"

	"tyba-sidecar/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	testenv.Main(m)
}
