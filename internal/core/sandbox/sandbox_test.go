package sandbox

import (
	"os"
	"testing"

	"tyba-sidecar/internal/core/process"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == process.StageArg {
		os.Exit(process.Stage())
	}
	os.Exit(m.Run())
}

func TestProbePasses(t *testing.T) {
	if err := Probe(t.Context(), t.TempDir()); err != nil {
		t.Fatal(err)
	}
}
