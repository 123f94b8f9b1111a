package worktree

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/text"
	"tyba-sidecar/internal/core/vcs/git"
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
	onCopy := w.Git().Env("GIT_INDEX_FILE="+index).Config("core.splitIndex=false", "core.ignoreStat=false")
	if err := w.listEverything(ctx, onCopy, commit); err != nil {
		return err
	}
	reader := w.reader().Env("GIT_INDEX_FILE=" + index)
	return use(reader, DiffArgs(w.ignoreSubmodules(reader), commit))
}

// DiffArgs are the arguments of a git diff that runs no program of the user's.
func DiffArgs(more ...string) []string {
	return append([]string{"diff", "--no-ext-diff", "--no-textconv", "--submodule=short", "--find-renames"}, more...)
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

// ShowPatch writes the output of a git diff for a terminal, in the user's colours.
// Git would pass a file's escape sequences on, so it must write none of its own
// either, and each line is coloured here once it has been made harmless.
func (w Worktree) ShowPatch(ctx context.Context, patch io.Reader, out io.Writer) error {
	colours := w.diffColours(ctx)
	lines, inHunk := bufio.NewReader(patch), false
	for {
		line, err := lines.ReadString('\n')
		if line == "" {
			return ignoreEOF(err)
		}
		inHunk = line[0] == '@' || inHunk && line[0] != 'd'
		colour := colours['d']
		if inHunk {
			colour = colours[line[0]]
		} else if line[0] == ' ' {
			colour = "" // It is a line of --stat.
		}
		line = text.Visible(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if colour != "" {
			line = colour + line + "\x1b[m"
		}
		if _, err := io.WriteString(out, line+"\n"); err != nil {
			return err
		}
	}
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// diffColours maps the first character of a line to its escape sequence.
func (w Worktree) diffColours(ctx context.Context) map[byte]string {
	g, colours := w.Repo.Git(), map[byte]string{}
	wanted, _ := g.Line(ctx, "config", "--get-colorbool", "color.diff", "true")
	if wanted != "true" || os.Getenv("NO_COLOR") != "" {
		return colours
	}
	slots := map[byte][2]string{'d': {"meta", "bold"}, '@': {"frag", "cyan"}, '-': {"old", "red"}, '+': {"new", "green"}}
	for first, slot := range slots {
		colours[first], _ = g.Output(ctx, "config", "--get-color", "color.diff."+slot[0], slot[1]) // a bad colour is none
	}
	return colours
}
