package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/git"
)

// Merge brings the commit tip into a branch. The result is worked out apart from
// any checkout, which then only has to fast-forward, so a merge that fails or
// is killed leaves nothing half done.
func (w Worktree) Merge(ctx context.Context, tip, into string, squash bool) (api.Merge, error) {
	merged := api.Merge{Into: into, Commit: tip}
	target, err := LookUp(ctx, w.Repo, into)
	if err != nil {
		return merged, err
	} else if target.Commit == "" {
		return merged, fault.New(fault.NotFound, "the branch %q, which the session came from, is gone", into).
			WithHint("merge %s with git", w.Branch)
	} else if w.beingRebased(into) {
		return merged, fault.New(fault.Busy, "nothing was merged, because %s is being rebased", into).
			WithHint("finish or abort the rebase, then merge again")
	}
	// Hooks, merge drivers and signing programs run only in the user's own checkouts.
	g := w.Repo.Git()
	if target.CheckedOutAt != "" && !w.isSibling(target.CheckedOutAt) {
		g = git.At(target.CheckedOutAt).WithHooks()
	}
	g = g.Env("PATH=" + w.SearchPath())
	tree, changes, err := plan(ctx, g, into, target.Commit, tip)
	if err != nil {
		return merged, err
	}
	var receiver git.Git
	if target.CheckedOutAt != "" {
		if receiver, merged.Notices, err = w.receiver(ctx, target.CheckedOutAt, changes); err != nil {
			return merged, err
		}
		if err := checkClear(ctx, receiver, changes); err != nil {
			return merged, err
		}
	}
	if squash || !g.Contains(ctx, tip, target.Commit) || w.Config.Get("merge.ff") == "false" {
		if merged.Commit, err = w.commit(ctx, g, tree, target.Commit, tip, squash); err != nil {
			return merged, err
		}
	}
	merged.Notices = append(merged.Notices, w.carrySubmodules(ctx, changes)...)
	if target.CheckedOutAt == "" {
		return merged, g.UpdateRefs(ctx, "merge "+w.Branch, git.Update{Ref: git.Heads + into, Old: target.Commit, New: merged.Commit})
	}
	return merged, receiver.Apart().Run(context.WithoutCancel(ctx),
		"merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", merged.Commit)
}

// beingRebased finds the branch that a rebase will move when it ends, and which
// until then counts as checked out nowhere.
func (w Worktree) beingRebased(branch string) bool {
	common := os.DirFS(w.Repo.CommonDir)
	main, _ := fs.Glob(common, "rebase-*/head-name")
	linked, _ := fs.Glob(common, "worktrees/*/rebase-*/head-name")
	return slices.ContainsFunc(append(main, linked...), func(file string) bool {
		ref, _ := fs.ReadFile(common, file)
		return strings.TrimSpace(string(ref)) == git.Heads+branch
	})
}

// plan returns the merged tree, and how it differs from ours.
func plan(ctx context.Context, g git.Git, into, ours, theirs string) (tree string, changes []git.File, err error) {
	tree, conflicts, err := mergeTree(ctx, g, ours, theirs)
	if len(conflicts) > 0 {
		return "", nil, fault.New(fault.Conflict, "nothing was merged, because these files conflict with %s", into).WithFiles(conflicts).
			WithHint("run `git merge %s` in the session, or ask its agent to, then merge again", into)
	} else if err != nil {
		return "", nil, err
	}
	if changes, err = g.Changes(ctx, ours, tree); err == nil && len(changes) == 0 {
		err = fault.New(fault.Failed, "there is nothing to merge: %s already has all that the session committed", into).
			WithHint("commit the work that should land, then merge again")
	}
	return tree, changes, err
}

// isSibling reports whether a checkout is the worktree of a session.
func (w Worktree) isSibling(checkout string) bool {
	return store.Within(filepath.Dir(filepath.Dir(w.Path)), checkout)
}

// receiver is the git that brings the changes into the files of a checkout.
func (w Worktree) receiver(ctx context.Context, checkout string, changes []git.File) (g git.Git, notices []string, err error) {
	if w.isSibling(checkout) {
		w.Path = checkout
		if w.UsesCustomFilter(ctx, changes) {
			err = fault.New(fault.Failed, "nothing was merged, because a content filter would have to run in the session at %s", checkout).
				WithHint("run `git merge %s` in that session", w.Branch)
		}
		return w.Git(), nil, err
	}
	g = git.At(checkout).Env("PATH=" + w.SearchPath())
	hooks := strings.TrimPrefix(filepath.Clean(git.ExpandHome(w.Config.Get("core.hookspath"))), checkout+"/")
	top, _, _ := strings.Cut(hooks, "/") // husky's hooks call scripts in the folder above theirs
	// The file systems of macOS ignore case.
	if slices.ContainsFunc(changes, func(change git.File) bool { return store.Within(strings.ToLower(top), strings.ToLower(change.Path)) }) {
		return g, []string{"the post-merge hook did not run, because the merge changed " + top}, nil
	}
	return g.WithHooks(), nil, nil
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

// commit records the merged tree, with the user's hooks and signature.
func (w Worktree) commit(ctx context.Context, g git.Git, tree, ours, theirs string, squash bool) (string, error) {
	scratch := filepath.Join(w.Dir, "merge") // merges take turns, so one that is there was killed
	err := errors.Join(os.RemoveAll(scratch), store.MakeDir(scratch))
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
