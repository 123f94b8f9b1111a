package testenv

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
)

// releasedCommit is the last release. What it stored must open in this one.
const releasedCommit = "23731c8"

// Released builds the binary of the last release from git, once, and returns its path.
var Released = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(Scratch, "released")
	const build = `mkdir -p "$1/source"
		git -C "$(git rev-parse --show-toplevel)" archive "$2" go.mod go.sum cmd internal | tar -x -C "$1/source"
		CGO_ENABLED=0 go build -C "$1/source" -trimpath -buildvcs=false -o ../tyba-sidecar ./cmd/tyba-sidecar`
	if out, err := exec.Command("sh", "-ec", build, "sh", dir, releasedCommit).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s needs a clone with its whole history: %w\n%s", releasedCommit, err, out)
	}
	return filepath.Join(dir, "tyba-sidecar"), nil
})
