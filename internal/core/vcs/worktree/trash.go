package worktree

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

func (w Worktree) trash(name string) string { return filepath.Join(w.Dir, "trash", name) }

// Trashed is where the files of a removed worktree wait.
func (w Worktree) Trashed() string { return w.trash("tree") }

// Pin keeps from git gc all that only the worktree's own git directory refers
// to: its HEAD, the commits of its reflog and of an operation, and what is staged.
// It also keeps the tips of branches that are about to go.
func (w Worktree) Pin(ctx context.Context, head git.Head, tips []string, dirty bool) error {
	ids := append([]string{head.Commit}, tips...)
	for _, name := range []string{"MERGE_HEAD", "MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash"} {
		content, _ := os.ReadFile(filepath.Join(w.Admin(), name)) // Most have none.
		ids = append(ids, slices.DeleteFunc(strings.Fields(string(content)), func(id string) bool { return !git.IsID(id) })...)
	}
	if head.Commit != "" { // else git refuses to show the reflog
		reflog, err := w.Git().Output(ctx, "reflog", "show", "--no-show-signature", "--format=%H", "HEAD", "--")
		if err != nil {
			return err
		}
		ids = append(ids, strings.Fields(reflog)...)
	}
	if dirty {
		staged, err := w.stagedTree(ctx, head)
		if err != nil {
			return err
		}
		ids = append(ids, staged)
	}
	slices.Sort(ids)
	var script strings.Builder
	for _, id := range slices.Compact(ids) {
		if id != "" {
			fmt.Fprintf(&script, "update %sremoved/%s %[2]s\n", w.Pins(), id)
		}
	}
	return w.Repo.Common().Apart().Input(script.String()).Run(ctx, "update-ref", "--stdin")
}

// Unpin undoes Pin.
func (w Worktree) Unpin(ctx context.Context) error {
	return w.Repo.Common().DeleteRefs(ctx, w.Pins()+"removed/")
}

// stagedTree gathers the staged blobs, those of a conflict too, in one flat tree.
func (w Worktree) stagedTree(ctx context.Context, head git.Head) (string, error) {
	var staged []git.File
	var selection []string
	if head.Commit != "" {
		selection = []string{"--unmerged"}
	}
	rest, err := w.Git().Staged(ctx, selection...)
	if git.ExitedWith(err, 128) {
		return "", nil // a damaged index names no blob, and goes to the trash as it is
	}
	if err == nil && head.Commit != "" {
		staged, err = w.Git().RawDiff(ctx, "diff-index", "--cached", head.Commit)
	}
	if err != nil {
		return "", err
	}
	entries := map[string]bool{}
	for _, file := range append(staged, rest...) {
		if file.Regular() || file.Mode == git.ModeLink {
			entries[fmt.Sprintf("%s blob %s\t%[2]s\n", git.ModeFile, file.ID)] = true
		}
	}
	return w.Git().Input(strings.Join(slices.Collect(maps.Keys(entries)), "")).Line(ctx, "mktree", "--missing")
}

// Rescue gives a branch to each commit that no branch leads to, by label, and keeps
// tags under names like those of side branches. It returns the names that it gave.
func (w Worktree) Rescue(ctx context.Context, commits map[string]string, tags git.Refs) ([]string, error) {
	var names []string
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		name, err := w.rescueTag(ctx, tag, tags[tag])
		if err != nil {
			return nil, err
		}
		names = append(names, "the tag "+name)
	}
	for _, label := range slices.Sorted(maps.Keys(commits)) {
		commit := commits[label]
		own, err := w.Repo.Common().Line(ctx, "rev-list", "-1", commit, "--not", "--branches", "--remotes", "--tags")
		if err != nil {
			return nil, err
		} else if own == "" {
			continue
		}
		ref := w.SideBranch(label + "-" + own[:8])
		if err := w.Repo.Common().UpdateRefs(ctx, "keep", git.Update{Ref: ref, New: own}); err != nil {
			return nil, err
		}
		names = append(names, strings.TrimPrefix(ref, git.Heads))
	}
	return names, nil
}

// rescueTag never gives a tag the name that the agent chose, which could hide a branch or start a release.
func (w Worktree) rescueTag(ctx context.Context, tag, id string) (name string, err error) {
	name = strings.TrimPrefix(w.SideBranch(strings.ReplaceAll(tag, "/", "-")), git.Heads)
	taken, err := w.Repo.Common().Refs(ctx, "refs/tags/"+name+"*")
	if old := taken["refs/tags/"+name]; old != "" && old != id {
		name += "-" + id[:8]
	}
	if err != nil {
		return "", err
	}
	return name, w.Repo.Common().UpdateRefs(ctx, "keep", git.Update{Ref: "refs/tags/" + name, Old: taken["refs/tags/"+name], New: id})
}

// PutAway moves the worktree and its git directory into the session's folder,
// which unregisters it, and deletes the branch if it is still at branchTip.
// Called again, it finishes what an earlier call began.
func (w Worktree) PutAway(ctx context.Context, branchTip string) error {
	if err := store.MakeDir(w.trash("")); err != nil {
		return err
	}
	// The git directory goes first: git would prune one whose worktree is missing.
	if err := w.registry(ctx, w.depart); err != nil {
		return err
	}
	if err := move(w.inTransit(), w.trash("admin")); err != nil {
		return err
	}
	// Whatever is at the path on a second call, somebody else has put there.
	if !store.Exists(w.Trashed()) {
		if err := store.IgnoreMissing(os.Rename(w.Path, w.Trashed())); err != nil {
			return err
		}
	}
	if branchTip == "" {
		return nil
	}
	return w.DeleteBranch(ctx, w.Branch, branchTip)
}
