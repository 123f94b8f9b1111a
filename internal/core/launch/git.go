package launch

import (
	"context"
	"slices"
	"sync"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/workspace"
)

// fromGit makes sure that git works in the sandbox.
func (l *Launch) fromGit(ctx context.Context) (Contribution, error) {
	switch {
	case !l.confined || l.purpose.Explain:
		return Contribution{}, nil
	case sandbox.PrivateGitDir:
		return Contribution{}, l.Session.Private().Seed(ctx)
	}
	return checkSharedGitDir(ctx, l.Session)
}

// checkSharedGitDir is for macOS, where git inside works in the real git
// directory, and cannot start unless it may read the configuration.
func checkSharedGitDir(ctx context.Context, s *workspace.Session) (c Contribution, err error) {
	if s.Tree.Config.Get("extensions.refstorage") == "reftable" {
		c.Notices = []string{"commits will fail in the sandbox, which on macOS cannot open one branch of a reftable"}
	}
	if s.Record.Rights().Checkout {
		return c, nil
	}
	config, err := s.Repo.Git.Git().ReadConfig(ctx)
	exposed := func(entry git.Entry) bool { return entry.Secret() && store.Within(s.Repo.Git.CommonDir, entry.Origin) }
	if slices.ContainsFunc(config, exposed) {
		const cause = "the repository's git configuration holds a login, which on macOS the sandbox cannot hide from pull request %d"
		err = fault.New(fault.NeedsTrust, cause, s.Record.PR).
			WithHint("move the login to a credential helper").Offering(api.ActionTrust.On(s.Record.Ref()))
	}
	return c, err
}

// followGit brings git inside up to date, and keeps it so until the returned
// function is called, which it must be once the command has ended.
func (l *Launch) followGit(ctx context.Context) (finish func()) {
	s := l.Session
	// A spare's refs stay as they were seeded, so that a claim can seed them again.
	if l.Policy == nil || !sandbox.PrivateGitDir || !s.Record.Phase.Live() {
		return func() {}
	}
	// A failure is a notice, since the user may need this very launch to put it right.
	_, _ = s.NoteSync(s.Private().CatchUp(ctx))
	ctx = context.WithoutCancel(ctx)
	watching, stop := context.WithCancel(ctx)
	syncer := *s // The watcher has its own copy, since the caller goes on updating the record.
	var watcher sync.WaitGroup
	watcher.Go(func() { syncer.Private().Watch(watching, func() error { return syncer.Sync(watching) }) })
	return func() {
		stop()
		watcher.Wait()
		_, _ = s.Publish(ctx)
	}
}
