package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/git"
	"tyba-sidecar/internal/core/store"
)

// Merge brings the commit tip into a branch and returns the branch's new tip.
// The result is worked out apart from any checkout, which then only has to
// fast-forward, so a merge that fails or is killed leaves nothing half done.
func (w Worktree) Merge(ctx context.Context, tip, into string, squash bool) (string, error) {
	target, err := LookUp(ctx, w.Repo, into)
	if err != nil {
		return "", err
	} else if target.Commit == "" {
		return "", fault.New(fault.NotFound, "the branch %q, which the session came from, is gone", into).WithHint("merge %s with git", w.Branch)
	}
	g := w.Repo.Git()
	if target.CheckedOutAt != "" {
		g = git.At(target.CheckedOutAt)
	}
	g = g.Env("PATH=" + w.SearchPath())
	tree, conflicts, err := mergeTree(ctx, g, target.Commit, tip)
	if len(conflicts) > 0 {
		return "", fault.New(fault.Conflict, "nothing was merged, because these files conflict with %s", into).WithFiles(conflicts).
			WithHint("run `git merge %s` in the session, or ask its agent to, then merge again", into)
	} else if err != nil {
		return "", err
	}
	changes, err := g.Changes(ctx, target.Commit, tree)
	if err != nil {
		return "", err
	} else if len(changes) == 0 {
		return "", fault.New(fault.Failed, "there is nothing to merge: %s already has all that the session committed", into).
			WithHint("`tyba-sidecar diff` shows what a session has changed")
	}
	if target.CheckedOutAt != "" {
		if err := checkClear(ctx, g, changes); err != nil {
			return "", err
		}
		if !w.rewritesHooks(changes) {
			g = g.WithHooks()
		}
	}
	result := tip
	if squash || !g.Contains(ctx, tip, target.Commit) || w.Config.Get("merge.ff") == "false" {
		if result, err = w.commit(ctx, g, tree, target.Commit, tip, squash); err != nil {
			return "", err
		}
	}
	if target.CheckedOutAt == "" {
		return result, g.UpdateRefs(ctx, "merge "+w.Branch, git.Update{Ref: git.Heads + into, Old: target.Commit, New: result})
	}
	return result, g.Apart().Run(context.WithoutCancel(ctx), "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", result)
}

// mergeTree merges two commits in memory.
func mergeTree(ctx context.Context, g git.Git, ours, theirs string) (tree string, conflicts []string, err error) {
	fields, err := g.Fields(ctx, "merge-tree", "-z", "--write-tree", "--name-only", "--no-messages", ours, theirs)
	if len(fields) == 0 {
		return "", nil, err
	}
	return fields[0], slices.DeleteFunc(fields[1:], func(name string) bool { return name == "" }), err
}

// checkClear fails if the merge would write over the user's uncommitted or
// ignored files.
func checkClear(ctx context.Context, g git.Git, changes []git.File) error {
	dirty, err := status(ctx, g, "--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty")
	if err != nil {
		return err
	}
	isDirty := map[string]bool{}
	for _, name := range dirty {
		isDirty[strings.TrimSuffix(name, "/")] = true
	}
	var blocked []string
	for _, change := range changes {
		// Git names an ignored folder whole, so look for the file itself in one.
		for name := change.Path; name != "."; name = path.Dir(name) {
			if isDirty[name] && (name == change.Path || store.Exists(filepath.Join(g.Dir, change.Path))) {
				blocked = append(blocked, change.Path)
				break
			}
		}
	}
	if len(blocked) > 0 {
		return fault.New(fault.Uncommitted, "nothing was merged, because that would overwrite uncommitted files in %s", g.Dir).
			WithFiles(blocked).WithHint("commit or move them, then merge again")
	}
	return nil
}

// rewritesHooks reports whether the merge would supply the hooks that it runs.
func (w Worktree) rewritesHooks(changes []git.File) bool {
	hooks := strings.TrimPrefix(filepath.Clean(w.Config.Get("core.hookspath")), w.Repo.Checkout+"/")
	top, _, _ := strings.Cut(hooks, "/")
	return slices.ContainsFunc(changes, func(change git.File) bool { return store.Within(top, change.Path) })
}

// commit records the merged tree, with the user's hooks and signature.
func (w Worktree) commit(ctx context.Context, g git.Git, tree, ours, theirs string, squash bool) (string, error) {
	scratch, err := os.MkdirTemp(w.Dir, "merge")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	message, file := fmt.Sprintf("Merge branch '%s'\n", w.Branch), filepath.Join(scratch, "MERGE_MSG")
	args := []string{"commit-tree", tree, "-F", file, "-p", ours}
	staged := g.Env("GIT_INDEX_FILE=" + filepath.Join(scratch, "index"))
	if squash {
		message, err = g.Output(ctx, "log", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", ours+".."+theirs, "--")
	} else {
		args = append(args, "-p", theirs)
		if err = staged.Run(ctx, "read-tree", tree); err == nil {
			err = staged.Run(ctx, "hook", "run", "--ignore-missing", "pre-merge-commit")
		}
	}
	if err = errors.Join(err, os.WriteFile(file, []byte(strings.TrimSpace(message)+"\n"), 0o600)); err == nil {
		err = g.Run(ctx, "hook", "run", "--ignore-missing", "commit-msg", "--", file)
	}
	if err != nil {
		return "", fmt.Errorf("nothing was merged: %w", err)
	}
	if w.Config.Bool("commit.gpgsign") {
		args = append(args, "-S")
	}
	return g.Line(ctx, args...)
}

// Merged reports whether a branch, or its upstream, has all the work of the
// commit tip, even if as one squashed commit.
func (w Worktree) Merged(ctx context.Context, tip, into string) bool {
	target, _ := LookUp(ctx, w.Repo, into)
	g := w.Repo.Common()
	return slices.ContainsFunc([]string{target.Commit, target.Upstream}, func(rev string) bool {
		return rev != "" && holdsWork(ctx, g, rev, tip)
	})
}

func holdsWork(ctx context.Context, g git.Git, rev, tip string) bool {
	fork, err := g.Line(ctx, "merge-base", rev, tip)
	if err != nil || fork == tip || fork == rev {
		return err == nil && fork == tip
	}
	changes, err := g.Changes(ctx, fork, tip)
	if err != nil || len(changes) == 0 {
		return false
	}
	// The squashed commit touched this file, and merging tip into it changes
	// nothing. Later commits may conflict, so the newest is not enough to try.
	const tries = 20
	out, _ := g.Env("GIT_LITERAL_PATHSPECS=1").Output(ctx, "log", "--reverse", "--no-show-signature", "--no-follow", "--format=%H %T", fork+".."+rev, "--", changes[0].Path)
	fields := strings.Fields(out)
	for i := 0; i+1 < len(fields) && i < 2*tries; i += 2 {
		if tree, _, err := mergeTree(ctx, g, fields[i], tip); err == nil && tree == fields[i+1] {
			return true
		}
	}
	return false
}
