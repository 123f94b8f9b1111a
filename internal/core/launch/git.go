package launch

import (
	"context"
	"os"
	"sync"

	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/input/env"
)

// fromGit brings git in the sandbox up to date, and names the branch that the worktree is on by then.
func (l *Launch) fromGit(ctx context.Context) (c Contribution, err error) {
	s := l.Session
	if l.purpose.Explain {
		return c, nil
	}
	// A failure to sync is only a notice, since the user may need this very launch to put it right.
	if !l.confined {
		_ = s.Sync(ctx)
	} else if err := s.PrepareGit(ctx); err != nil && (!s.Private().Seeded() || ctx.Err() != nil) {
		return c, err
	}
	if s.Record.Phase != session.Ahead {
		c.Overrides = []env.Layer{{Origin: "managed", Vars: map[string]string{"TYBA_BRANCH": s.Record.Branch}}}
	}
	if private := s.Private(); l.confined && !private.Mounted {
		program, _ := env.LookPath("git", s.Machine.User().Path()+":"+s.Machine.SearchPath())
		c.Path = []string{private.ShimDir()}
		err = private.WriteShim(ctx, program)
	}
	return c, err
}

// followGit keeps git the same on both sides until the returned function is
// called, which it must be once the command has ended.
func (l *Launch) followGit(ctx context.Context) (finish func()) {
	ctx = context.WithoutCancel(ctx)
	syncer := *l.Session // It has its own copy, since the caller goes on updating the record.
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	var held *os.File
	if l.Policy != nil {
		var needsSync bool
		var err error
		held, needsSync, err = syncer.Private().Hold()
		syncer.Report("marking its sandbox as running", err)
		if needsSync {
			_ = syncer.Sync(ctx) // A failure becomes a notice.
		}
	}
	// Nobody looks at a spare from outside, and a command outside the sandbox has the real directory.
	if l.Policy != nil && syncer.Record.Phase.Live() {
		private := syncer.Private()
		watcher.Go(func() { private.Watch(watching, func() error { return syncer.Sync(watching) }) })
	}
	return func() {
		stop()
		watcher.Wait()
		held.Close()
		// A server that setup left running may have outlived the spare that it was started in.
		if syncer.Record.Phase.Live() || syncer.Reload() == nil {
			_ = syncer.Sync(ctx) // A failure becomes a notice.
		}
	}
}
