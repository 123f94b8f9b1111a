package launch

import (
	"cmp"
	"context"
	"sync"

	"tyba-sidecar/internal/core/confine/process"
	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/host"
)

// Running is a started command.
type Running struct {
	*process.Process
	// Finish waits until all that the command started has ended, and its
	// commits are published.
	Finish func()
}

// Start runs a command in the worktree. While it runs, git is kept the same on both sides.
func (l *Launch) Start(ctx context.Context, command process.Command) (Running, error) {
	finishGit := l.followGit(ctx)
	release := func() {
		finishGit()
		l.Close()
	}
	command.Dir, command.Env = cmp.Or(command.Dir, l.Session.Record.Path), l.Env.Environ
	started, err := sandbox.Start(l.Policy, command)
	if err != nil {
		release()
		return Running{}, err
	}
	return Running{started, sync.OnceFunc(func() {
		<-started.Gone()
		release()
	})}, nil
}

// Await returns the command's exit status. If ctx ends first, it ends the
// command and all that it started.
func (r Running) Await(ctx context.Context) (int, error) {
	defer context.AfterFunc(ctx, func() { r.Stop(host.Grace) })()
	code, err := r.Wait()
	return code, cmp.Or(ctx.Err(), err)
}
