// Package e2e drives the real binary as a user would, with real git, shells and sandboxes.
package e2e

import (
	"flag"
	"testing"

	"tyba-sidecar/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	flag.Parse()
	if testing.Short() && flag.Lookup("test.run").Value.String() == "" {
		_ = flag.Set("test.run", "^TestScripts$/^(cli|consent|lifecycle)$") // The pattern is valid.
	}
	testenv.Main(m)
}
