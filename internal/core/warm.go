package core

import (
	"context"
	"errors"
	"os"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/spare"
)

func (r *Repo) pool() spare.Pool {
	config, _ := r.gitConfig() // whoever uses the pool has read it already
	return spare.Pool{Dir: r.file("spares"), Repo: r.repo, Config: config, Path: r.filterPath(config)}
}

func (m *machine) spareCount() int {
	settings, _ := m.settings() // broken ones stop a command before it gets here
	return settings.Spare.Count
}

// wantSpares notes that the repository is in use, and worth keeping spares for.
func (r *Repo) wantSpares() {
	if mark, now := r.file("spares-wanted"), time.Now(); os.Chtimes(mark, now, now) != nil {
		_ = store.WriteFile(mark, nil) // without it, none is made
	}
}

func (r *Repo) sparesWanted() bool {
	info, err := os.Stat(r.file("spares-wanted"))
	return err == nil && time.Since(info.ModTime()) < spare.MaxAge
}

// Warm prepares the spares now, and returns when they are ready.
func (r *Repo) Warm(ctx context.Context, _ api.InRepo) (warm api.Warm, err error) {
	if _, err := r.settings(); err != nil {
		return warm, err
	}
	err = store.Locked(context.Background(), r.file("chores.lock"), func() error {
		r.wantSpares()
		warm, err = r.fillSpares(ctx, true)
		return err
	})
	return warm, err
}

// fillSpares keeps as many spares as the user wants: set up ahead where the
// repository asks for that, and plain otherwise. The caller holds the chores' lock.
func (r *Repo) fillSpares(ctx context.Context, asked bool) (api.Warm, error) {
	warm := api.Warm{Notices: []string{}}
	if _, err := r.gitConfig(); err != nil || !r.sparesWanted() {
		return warm, err
	}
	head, err := r.resolve(ctx, "")
	if err != nil {
		return warm, err
	}
	pool, count := r.pool(), r.spareCount()
	if count == 0 {
		warm.Notices = append(warm.Notices, "your settings ask for no spare: spare.count is 0")
	} else if obstacle := pool.Obstacle(); obstacle != "" {
		count, warm.Notices = 0, append(warm.Notices, "this repository can have no spare, because "+obstacle)
	}
	if warm.Spares, err = r.fillAhead(ctx, count, asked); err != nil {
		warm.Notices = append(warm.Notices, "setup did not run ahead: "+fault.Sentence(err))
	}
	// A checkout that would only be thrown away is tried once for each configuration.
	refused := r.file("spares-refused")
	if key, _ := os.ReadFile(refused); warm.Spares > 0 || !asked && string(key) == pool.Key() {
		count, warm.Ahead = 0, warm.Spares > 0
	}
	plain, err := pool.Fill(ctx, head.Commit, count)
	warm.Spares += plain
	if errors.Is(err, spare.ErrFiltered) {
		warm.Notices = append(warm.Notices, "this repository can have no spare, because "+err.Error())
		return warm, store.WriteFile(refused, []byte(pool.Key()))
	}
	return warm, err
}
