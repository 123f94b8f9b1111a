package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"tyba-sidecar/internal/core/confine/process"
	"tyba-sidecar/internal/core/data/store"
)

// selfTest guards the first use of Seatbelt, whose rules Apple does not
// document and may change. bwrap either makes its mounts or refuses to start.
var selfTest = sync.OnceValue(func() error {
	if !seatbelt {
		return nil
	}
	return Probe(context.Background(), os.TempDir())
})

// Probe makes a sandbox in a new folder under scratchDir, and checks that a
// write to its worktree lands and that one to its checkout does not.
func Probe(ctx context.Context, scratchDir string) error {
	if err := store.MakeDir(scratchDir); err != nil {
		return err
	}
	root, err := os.MkdirTemp(scratchDir, "tyba-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	in := func(path string) string { return filepath.Join(root, path) }
	l := Layout{
		Home: in("home"), Checkout: in("checkout"), Data: in("data"),
		Worktree: in("data/worktree"), Private: in("data/private"), Cache: in("data/cache"),
	}
	err = errors.Join(store.MakeDir(l.Checkout), store.MakeDir(l.Worktree), os.WriteFile(l.Worktree+"/.git", nil, 0o600))
	if err != nil {
		return err
	}

	allowed, denied := l.Worktree+"/allowed", l.Checkout+"/denied"
	policy := New(l)
	if seatbelt {
		defer os.Remove(policy.shortTmp())
	}
	argv := []string{"/bin/sh", "-c", `echo >"$2"; echo >"$1"`, "probe", allowed, denied}
	running, err := policy.start(process.Command{Argv: argv}, Options{})
	if err != nil {
		return err
	}
	select {
	case <-running.Gone():
	case <-ctx.Done():
		running.Stop(0)
		return ctx.Err()
	}
	const fix = "update the system's sandbox program and tyba-sidecar"
	if store.Exists(denied) {
		return noSandbox("the sandbox let through a write that it must deny", fix)
	}
	if !store.Exists(allowed) {
		return noSandbox("the sandbox denied a write that it must allow", fix)
	}
	return nil
}
