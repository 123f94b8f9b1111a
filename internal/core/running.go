package core

import (
	"cmp"
	"context"
	"sync"

	"tyba-sidecar/internal/core/confine/process"
	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/host"
)

// running is a started command.
type running struct {
	*process.Process
	// finish waits until all that the command started has ended, and its
	// commits are published.
	finish func()
}

// start runs a command in the worktree. While it runs, commits pass both ways.
func (l *launch) start(ctx context.Context, command process.Command) (running, error) {
	h := l.h
	// A spare's refs stay as they were seeded, so that a claim can seed them again.
	syncs := l.policy != nil && sandbox.PrivateGitDir && h.record.Phase == session.Ready
	if syncs {
		_, _ = h.noteSync(h.private().CatchUp(ctx)) // the session's notices say so, and the user may need this launch to put it right
	}
	command.Dir, command.Env = cmp.Or(command.Dir, h.record.Path), l.built.Environ
	started, err := sandbox.Start(l.policy, command)
	if err != nil {
		l.close()
		return running{}, err
	}
	watch, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	if syncs {
		syncer := *h // its own copy, since the caller goes on updating the record
		watcher.Go(func() { syncer.private().Watch(watch, func() error { return syncer.sync(watch) }) })
	}
	return running{started, sync.OnceFunc(func() {
		<-started.Gone()
		stopWatching()
		watcher.Wait()
		if syncs {
			_, _ = h.publish(context.WithoutCancel(ctx)) // likewise
		}
		l.close()
	})}, nil
}

// wait returns the command's exit status. If ctx ends first, it ends the
// command and all that it started.
func (r running) wait(ctx context.Context) (int, error) {
	defer context.AfterFunc(ctx, func() { r.Stop(host.Grace) })()
	code, err := r.Wait()
	return code, cmp.Or(ctx.Err(), err)
}
