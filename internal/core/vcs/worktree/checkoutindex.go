package worktree

import "context"

// CheckOutIndex writes every entry of an index under Scratch into the worktree.
// The user's filters apply, and one that the worktree could supply runs confined.
func (w Worktree) CheckOutIndex(ctx context.Context, index string) error {
	return w.reader().Env("GIT_INDEX_FILE="+index).Run(ctx, "checkout-index", "--all", "--force")
}
