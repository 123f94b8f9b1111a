package lifecycle

import (
	"context"
	"errors"
	"os"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/spare"
	"tyba-sidecar/internal/core/workspace"
)

func pool(r *workspace.Repo) spare.Pool {
	config, _ := r.GitConfig() // whoever uses the pool has read it already
	return spare.Pool{Dir: r.File("spares"), Repo: r.Git, Config: config, Path: r.FilterPath(config)}
}

func spareCount(m *workspace.Machine) int {
	settings, _ := m.Settings() // broken ones stop a command before it gets here
	return settings.Spare.Count
}

// wantSpares notes that the repository is in use, and worth keeping spares for.
func wantSpares(r *workspace.Repo) {
	if mark, now := r.File("spares-wanted"), time.Now(); os.Chtimes(mark, now, now) != nil {
		_ = store.WriteFile(mark, nil) // without it, none is made
	}
}

func sparesWanted(r *workspace.Repo) bool {
	info, err := os.Stat(r.File("spares-wanted"))
	return err == nil && time.Since(info.ModTime()) < spare.MaxAge
}

// Warm prepares the spares now, and returns when they are ready.
func Warm(ctx context.Context, r *workspace.Repo, _ api.InRepo) (warm api.Warm, err error) {
	if _, err := r.Machine.Settings(); err != nil {
		return warm, err
	}
	err = store.Locked(ctx, r.File("chores.lock"), func() error {
		wantSpares(r)
		warm, err = fillSpares(ctx, r, true)
		return err
	})
	return warm, err
}

// fillSpares keeps as many spares as the user wants: set up ahead where the
// repository asks for that, and plain otherwise. The caller holds the chores' lock.
func fillSpares(ctx context.Context, r *workspace.Repo, asked bool) (api.Warm, error) {
	warm := api.Warm{Notices: []string{}}
	if _, err := r.GitConfig(); err != nil || !sparesWanted(r) {
		return warm, err
	}
	head, err := r.Resolve(ctx, "")
	if err != nil {
		return warm, err
	}
	pool, count := pool(r), spareCount(r.Machine)
	if count == 0 {
		warm.Notices = append(warm.Notices, "your settings ask for no spare: spare.count is 0")
	} else if obstacle := pool.Obstacle(); obstacle != "" {
		count, warm.Notices = 0, append(warm.Notices, "this repository can have no spare, because "+obstacle)
	}
	if warm.Spares, err = fillAhead(ctx, r, count, asked); err != nil {
		warm.Notices = append(warm.Notices, "setup did not run ahead: "+fault.Sentence(err))
	}
	// A checkout that would only be thrown away is tried once for each configuration.
	refused := r.File("spares-refused")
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
