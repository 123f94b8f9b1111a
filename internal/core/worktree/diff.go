package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/git"
	"tyba-sidecar/internal/core/store"
)

// WithDiff calls use with a git and the arguments that make it show all that
// differs from a commit, untracked files too. No index or object is written.
func (w Worktree) WithDiff(ctx context.Context, commit string, use func(g git.Git, args []string) error) error {
	if err := store.MakeDir(w.Scratch()); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(w.Scratch(), "diff")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	index := filepath.Join(scratch, "index")
	if err := store.CopyFile(filepath.Join(w.Admin(), "index"), index); err != nil {
		return err
	}
	if err := w.listEverything(ctx, w.Git().Env("GIT_INDEX_FILE="+index).Config("core.splitIndex=false", "core.ignoreStat=false"), commit); err != nil {
		return err
	}
	reader := w.reader().Env("GIT_INDEX_FILE=" + index)
	return use(reader, []string{"diff", "--no-ext-diff", "--no-textconv", "--submodule=short", "--find-renames", w.ignoreSubmodules(reader), commit})
}

// listEverything enters untracked and hidden files in the index of g with no
// record of their state, so that git has to read them.
func (w Worktree) listEverything(ctx context.Context, g git.Git, commit string) error {
	untracked, err := w.untracked(ctx)
	if err != nil {
		return err
	}
	flagged, err := w.flaggedEdits(ctx)
	if err != nil {
		return err
	}
	empty, _ := git.BlobID(commit, 0, strings.NewReader(""))
	var files []git.File
	for _, path := range append(untracked, flagged...) {
		if !strings.HasSuffix(path, "/") { // a nested repository
			files = append(files, git.File{Mode: git.ModeFile, ID: empty, Path: path})
		}
	}
	return g.Stage(ctx, files)
}

// Changed lists the files that differ from a commit.
func (w Worktree) Changed(ctx context.Context, commit string) ([]api.DiffFile, error) {
	files := []api.DiffFile{}
	err := w.WithDiff(ctx, commit, func(g git.Git, args []string) error {
		fields, err := g.Fields(ctx, append(args, "--name-status", "-z", "--")...)
		for len(fields) >= 2 {
			file := api.DiffFile{Path: fields[1], Status: "modified"}
			switch fields[0][0] {
			case 'A':
				file.Status = "added"
			case 'D':
				file.Status = "deleted"
			case 'R':
				fields = fields[1:]
				file = api.DiffFile{Path: fields[1], Status: "renamed", OldPath: fields[0]}
			}
			files, fields = append(files, file), fields[2:]
		}
		return err
	})
	return files, err
}
