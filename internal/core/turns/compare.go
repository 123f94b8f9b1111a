package turns

import (
	"cmp"
	"context"

	"tyba-sidecar/internal/core/vcs/checkpoint"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/workspace"
)

// Compare calls use with the files before and after a turn, as trees that only g can read, and only during
// the call. Zero stands for the last turn. One that has not ended is compared with the present.
func Compare(ctx context.Context, s *workspace.Session, number int, use func(g git.Git, before, after string) error) error {
	if err := Settle(ctx, s); err != nil {
		return err
	}
	var checkpoints checkpoint.Store
	var before, after checkpoint.State
	err := change(ctx, s, func(b *book) error {
		i, err := b.find(number)
		if err != nil {
			return err
		}
		checkpoints = b.store
		if before, err = b.store.Load(b.Turns[i].Before); err != nil {
			return err
		}
		end := b.Turns[i].After
		for _, later := range b.Turns[i+1:] {
			end = cmp.Or(end, later.Before)
		}
		if end == "" {
			after, _, err = b.take(ctx)
		} else {
			after, err = b.store.Load(end)
		}
		return err
	})
	if err != nil {
		return err
	}
	return checkpoints.Compare(ctx, before, after, use)
}
