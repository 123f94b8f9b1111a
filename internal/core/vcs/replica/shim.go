package replica

import (
	"context"
	_ "embed" // the shim
	"fmt"
	"path/filepath"
	"time"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/text"
)

//go:embed shim.sh
var shim string

// ShimDir is the folder that must be first on PATH in a sandbox that cannot mount the replica.
// GIT_DIR would not do: a test's `git init; git commit` elsewhere would commit to the session's branch.
func (r Replica) ShimDir() string { return r.file("shim") }

// WriteShim makes the `git` in ShimDir, which runs program.
func (r Replica) WriteShim(ctx context.Context, program string) error {
	script := fmt.Sprintf("#!/bin/sh\ngit=%s\nworktree=%s\nreal=%s\nreplica=%s\n\n%s",
		text.Quote(program), text.Quote(r.Tree.Path), text.Quote(r.Tree.Repo.CommonDir), text.Quote(r.adminInside()), shim)
	dir := realFolder(r.ShimDir())
	if old, _ := dir.read("git", smallFile); string(old) == script {
		return nil
	}
	return store.Locked(ctx, filepath.Join(r.Tree.Dir, "shim.lock"), func() error {
		if err := store.MakeDir(r.ShimDir()); err != nil {
			return err
		}
		return dir.write("git", []byte(script), 0o755, time.Time{})
	})
}
