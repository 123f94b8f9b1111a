package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/git"
)

// Restoration is the way from the worktree as it is to an earlier state.
type Restoration struct {
	// From holds all that Apply will overwrite or delete. Save it first, and Apply can be undone.
	From State

	store Store
	to    State
	paths []Path            // all that may differ
	index map[Path]git.File // the entries that the index will have
}

// Outcome lists the files that a Restoration changed, and those that it had to leave as they are.
type Outcome struct{ Changed, Left []string }

// Plan works out the way from now, which was just taken, to a state. It changes nothing in the worktree.
func (s Store) Plan(ctx context.Context, now, to State) (*Restoration, error) {
	if err := s.checkBranch(ctx, now.Head, to.Head); err != nil {
		return nil, err
	}
	for _, blob := range to.blobs() {
		if _, err := os.Stat(s.blobPath(blob)); err != nil {
			return nil, fmt.Errorf("the checkpoint is damaged: %w", err)
		}
	}
	r := &Restoration{From: now, store: s, to: to}
	committed, err := s.Tree.Git().Changes(ctx, now.Head.Commit, to.Head.Commit)
	if err != nil {
		return nil, err
	}
	for _, file := range committed {
		r.paths = append(r.paths, Path(file.Path))
	}
	for _, entry := range slices.Concat(now.Staged, to.Staged) {
		r.paths = append(r.paths, entry.Path)
	}
	for _, file := range slices.Concat(now.Files, to.Files) {
		r.paths = append(r.paths, file.Path)
	}
	slices.Sort(r.paths)
	r.paths = slices.Compact(r.paths)
	err = s.withScratch(func(g git.Git, _ string) (err error) {
		if err = loadIndex(ctx, g, to); err == nil {
			r.index, err = entriesOf(ctx, g)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, r.saveIgnored(ctx)
}

func entriesOf(ctx context.Context, g git.Git) (map[Path]git.File, error) {
	files, err := g.Staged(ctx)
	entries := make(map[Path]git.File, len(files))
	for _, file := range files {
		entries[Path(file.Path)] = file
	}
	return entries, err
}

// checkBranch refuses to move a branch under another worktree.
func (s Store) checkBranch(ctx context.Context, now, to git.Head) error {
	if to.Ref == "" || to.Ref == now.Ref {
		return nil
	}
	place, err := s.Tree.Git().Line(ctx, "for-each-ref", "--format=%(worktreepath)", to.Ref)
	if strings.TrimSpace(place) != "" {
		return fault.New(fault.Busy, "the worktree was on %s then, which is now checked out at %s", to.Branch(), place).
			WithHint("check out another branch there first")
	}
	return err
}

// saveIgnored adds to From the files in the way that it lacks because git ignores them now.
func (r *Restoration) saveIgnored(ctx context.Context) error {
	tracked, err := entriesOf(ctx, r.store.Tree.Git())
	if err != nil {
		return err
	}
	saved := byPath(r.From.Files)
	ignored := slices.DeleteFunc(slices.Clone(r.paths), func(name Path) bool {
		return tracked[name].Mode != "" || saved[name].Mode != ""
	})
	files := saver{store: r.store, like: r.From.Head.Commit}
	extra, err := files.saveAll(r.store.Tree.Path, nil, ignored, nil)
	r.From.Files = slices.Concat(r.From.Files, extra)
	sortFiles(r.From.Files)
	return err
}

// Repositories lists the submodules and nested repositories of either state. Apply changes nothing in them.
func (r *Restoration) Repositories() (paths []string) {
	for _, name := range slices.Concat(r.From.Nested, r.to.Nested) {
		paths = append(paths, string(name))
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(r.index)), r.paths) {
		mayBeOne := r.index[name].Mode == git.ModeSubmodule || r.index[name].Mode == ""
		if mayBeOne && store.Exists(filepath.Join(r.store.Tree.Path, string(name), ".git")) {
			paths = append(paths, string(name))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Apply brings the state back. If it is cut short, planning and applying again finishes it.
func (r *Restoration) Apply(ctx context.Context) (Outcome, error) {
	if s, blobs := r.store, stagedBlobs(r.to.Staged); len(blobs) > 0 { // Git gc may have deleted them.
		if err := git.CopyObjects(ctx, s.writingTo(s.objects()), s.Tree.Repo.Common(), blobs, nil); err != nil {
			return Outcome{}, err
		}
	}
	files, err := r.restoreFiles(ctx)
	if err != nil {
		return files, err
	}
	for _, step := range []func(context.Context) error{r.restoreIndex, r.restoreOperation, r.restoreHead} {
		if err := step(ctx); err != nil {
			return files, err
		}
	}
	return files, nil
}

func (r *Restoration) restoreIndex(ctx context.Context) error {
	g := r.store.Tree.Git()
	if err := loadIndex(ctx, g, r.to); err != nil {
		return err
	}
	var intended strings.Builder
	for _, entry := range r.to.Staged {
		if entry.IntentToAdd {
			intended.WriteString(string(entry.Path) + "\x00")
		}
	}
	if intended.Len() == 0 {
		return nil
	}
	return g.Apart().Env("GIT_LITERAL_PATHSPECS=1").Input(intended.String()).
		Run(ctx, "add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
}

func (r *Restoration) restoreOperation(context.Context) error {
	if maps.EqualFunc(byPath(r.From.Operation), byPath(r.to.Operation), File.sameAs) {
		return nil
	}
	admin, err := openFolder(r.store.Tree.Admin())
	if err != nil {
		return err
	}
	defer admin.Close()
	for _, name := range operationNames {
		if err := os.RemoveAll(filepath.Join(admin.Name(), name)); err != nil {
			return err
		}
	}
	for _, file := range r.to.Operation {
		if !file.Skipped {
			if err := r.store.write(admin, file); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Restoration) restoreHead(ctx context.Context) error {
	g, head := r.store.Tree.Git(), r.to.Head
	if head == r.From.Head {
		return nil
	}
	if head.Ref != "" {
		if err := g.Apart().Run(ctx, "update-ref", "-m", "tyba-sidecar: undo", head.Ref, head.Commit); err != nil {
			return err
		}
	}
	return g.SetHead(ctx, head)
}
