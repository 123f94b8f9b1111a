// Package integrate shows a session's work and lands it. It never leaves the
// user's checkout half changed.
package integrate

import (
	"context"
	"io"
	"io/fs"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/workspace"
)

// maxBaseFile keeps the answer to ReadBase within an RPC message.
const maxBaseFile = 2 << 20

func findForDiff(ctx context.Context, r *workspace.Repo, name string) (s *workspace.Session, base string, err error) {
	if s, err = r.FindIntact(name); err != nil {
		return nil, "", err
	}
	if _, err := s.Publish(ctx); err != nil {
		return nil, "", err
	}
	// After a rebase, or a merge of its source, the session's own changes are those
	// since the newer fork. A pull request's begin before the session did.
	g, base := s.Tree.Git(), s.Record.Base
	fork, _ := g.Line(ctx, "merge-base", "HEAD", git.Heads+s.Record.Into)
	if fork != "" && (s.Record.PR != 0 || g.Contains(ctx, fork, base)) {
		base = fork
	}
	return s, base, nil
}

// Diff lists all that a session has changed, uncommitted and untracked work too.
func Diff(ctx context.Context, r *workspace.Repo, p api.SessionParams) (api.Diff, error) {
	s, base, err := findForDiff(ctx, r, p.Session)
	if err != nil {
		return api.Diff{}, err
	}
	files, err := s.Tree.Changed(ctx, base)
	return api.Diff{Base: base, Path: s.Record.Path, Files: files}, err
}

// Patch writes the same as a patch. With terminal set it is coloured as the
// user's git would colour it, and no file's content can act on the terminal.
func Patch(ctx context.Context, r *workspace.Repo, p api.SessionParams, terminal bool, out io.Writer) error {
	s, base, err := findForDiff(ctx, r, p.Session)
	if err != nil {
		return err
	}
	if terminal {
		return s.Tree.ShowPatch(ctx, base, out)
	}
	return s.Tree.WithDiff(ctx, base, func(g git.Git, args []string) error { return g.Stream(ctx, out, append(args, "--")...) })
}

// Pager is the shell command through which the user's git shows a diff.
func Pager(ctx context.Context, r *workspace.Repo) (string, error) {
	config, err := r.GitConfig()
	if err != nil {
		return "", err
	}
	switch own := config.Get("pager.diff"); {
	case own == "" || own == "true":
		return r.Git.Git().Line(ctx, "var", "GIT_PAGER")
	case config.Bool("pager.diff"):
		return own, nil
	}
	return "cat", nil
}

// ReadBase returns a file as it was in the commit that Diff compares with. One
// that did not exist is empty.
func ReadBase(ctx context.Context, r *workspace.Repo, p api.FileParams) (api.BaseFile, error) {
	if !fs.ValidPath(p.Path) || p.Path == "." || strings.ContainsRune(p.Path, 0) {
		return api.BaseFile{}, fault.New(fault.Invalid, "%.200q is not a path within the worktree", p.Path).
			WithHint("pass a path from tyba/diff")
	}
	s, base, err := findForDiff(ctx, r, p.Session)
	if err != nil {
		return api.BaseFile{}, err
	}
	g := s.Repo.Git.Common()
	files, err := g.Tree(ctx, base, p.Path)
	if err != nil || len(files) == 0 {
		return api.BaseFile{}, err
	}
	if file := files[0]; !file.Regular() && file.Mode != git.ModeLink || file.Size > maxBaseFile {
		return api.BaseFile{Binary: true}, nil
	}
	content, err := g.Output(ctx, "cat-file", "blob", files[0].ID)
	if strings.ContainsRune(content, 0) {
		return api.BaseFile{Binary: true}, err
	}
	return api.BaseFile{Content: content}, err
}
