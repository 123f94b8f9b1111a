package checkpoint

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// Compare calls use with the files of two states as trees, and the only git that can read them.
func (s Store) Compare(ctx context.Context, from, to State, use func(g git.Git, from, to string) error) error {
	return s.withScratch(func(g git.Git, _ string) error {
		fromTree, err := s.tree(ctx, g, from, to)
		if err != nil {
			return err
		}
		toTree, err := s.tree(ctx, g, to, from)
		if err != nil {
			return err
		}
		return use(g, fromTree, toTree)
	})
}

// withScratch calls use with a git whose index and new objects are thrown away afterwards.
func (s Store) withScratch(use func(g git.Git, index string) error) error {
	for _, dir := range []string{s.Tree.Scratch(), s.objects()} {
		if err := store.MakeDir(dir); err != nil {
			return err
		}
	}
	scratch, err := os.MkdirTemp(s.Tree.Scratch(), "checkpoint")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	index := filepath.Join(scratch, "index")
	g := s.writingTo(scratch).OnIndex(index)
	return use(g.Config("core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false"), index)
}

// tree writes the files of a state, to be compared with those of other.
func (s Store) tree(ctx context.Context, g git.Git, state, other State) (string, error) {
	if err := loadIndex(ctx, g, state); err != nil {
		return "", err
	}
	theirs := byPath(other.Files)
	var entries []Entry
	for _, file := range state.Files {
		entry := Entry{Path: file.Path, Mode: file.Mode, Blob: file.Blob}
		var err error
		switch {
		case file.Mode == git.ModeAbsent:
			entry.Blob = state.Head.Commit // Any id will do.
		case file.Skipped:
			entry.Blob, err = g.Input("(not kept: too large, or unreadable)\n").Line(ctx, "hash-object", "-w", "--stdin")
		case file.CRLF && file.Blob != theirs[file.Path].Blob:
			entry.Blob, err = s.asGitWouldStore(ctx, g, file)
		}
		if err != nil {
			return "", err
		}
		entries = append(entries, entry)
	}
	if err := stage(ctx, g, entries); err != nil {
		return "", err
	}
	return g.Line(ctx, "write-tree")
}

// asGitWouldStore converts line ends, or every line would differ from a version that git holds.
func (s Store) asGitWouldStore(ctx context.Context, g git.Git, file File) (string, error) {
	content, err := s.readBlob(file.Blob)
	if err != nil {
		return "", err
	}
	return g.Config("core.safecrlf=false").Stdin(bytes.NewReader(content)).
		Line(ctx, "hash-object", "-w", "--stdin", "--path="+string(file.Path))
}

// loadIndex makes the index of g that of a state, less the paths that were only meant to be added.
func loadIndex(ctx context.Context, g git.Git, state State) error {
	if err := g.Apart().Run(ctx, "read-tree", "--reset", "-i", state.Head.Commit); err != nil {
		return err
	}
	return stage(ctx, g, state.Staged)
}

func stage(ctx context.Context, g git.Git, entries []Entry) error {
	files := make([]git.File, len(entries))
	for i, entry := range entries {
		files[i] = git.File{Mode: entry.Mode, ID: entry.Blob, Path: string(entry.Path), Stage: entry.Stage}
	}
	return g.Stage(ctx, files)
}
