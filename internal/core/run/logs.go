package run

import (
	"context"
	"io"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/redact"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/workspace"
)

// Log returns a whole log, also that of a removed session.
func Log(_ context.Context, r *workspace.Repo, p api.LogParams) (api.Log, error) {
	s, err := r.FindOrRemoved(p.Session)
	if err != nil {
		return api.Log{}, err
	}
	all, err := s.Log(p.Agent).Text()
	return api.Log{Text: string(s.Masks().Mask([]byte(all)))}, err
}

// FollowLog copies a log to out until its run has ended.
func FollowLog(ctx context.Context, r *workspace.Repo, p api.LogParams, out io.Writer) error {
	s, err := r.FindOrRemoved(p.Session)
	if err != nil {
		return err
	}
	masked := redact.NewWriter(out, s.Masks())
	defer masked.Close()
	return s.Log(p.Agent).Follow(ctx, store.Released(s.Folder.RunLock(p.Agent)), masked)
}
