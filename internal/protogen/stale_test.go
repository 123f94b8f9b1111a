package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestNoGeneratedFileIsStale(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		got, err := os.ReadFile(filepath.Join(root, path))
		if err != nil {
			t.Fatal(err)
		}
		if diff := udiff.Unified(path, "generated", string(got), want); diff != "" {
			t.Errorf("run `go generate ./...`:\n%s", diff)
		}
	}
}
