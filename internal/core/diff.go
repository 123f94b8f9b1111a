package core

import (
	"context"
	"io"
	"io/fs"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/git"
)

// maxBaseFile keeps the answer to ReadBase within an RPC message.
const maxBaseFile = 2 << 20

func (r *Repo) findForDiff(ctx context.Context, name string) (h *handle, base string, err error) {
	if h, err = r.findIntact(name); err != nil {
		return nil, "", err
	}
	if _, err := h.publish(ctx); err != nil {
		return nil, "", err
	}
	// After a rebase, or a merge of its source, the session's own changes are those
	// since the newer fork. A pull request's begin before the session did.
	g, base := h.tree.Git(), h.record.Base
	fork, _ := g.Line(ctx, "merge-base", "HEAD", git.Heads+h.record.Into)
	if fork != "" && (h.record.PR != 0 || g.Contains(ctx, fork, base)) {
		base = fork
	}
	return h, base, nil
}

// Diff lists all that a session has changed, uncommitted and untracked work too.
func (r *Repo) Diff(ctx context.Context, p api.SessionParams) (api.Diff, error) {
	h, base, err := r.findForDiff(ctx, p.Session)
	if err != nil {
		return api.Diff{}, err
	}
	files, err := h.tree.Changed(ctx, base)
	return api.Diff{Base: base, Path: h.record.Path, Files: files}, err
}

// Patch writes the same as a patch. With terminal set it is coloured as the
// user's git would colour it, and no file's content can act on the terminal.
func (r *Repo) Patch(ctx context.Context, p api.SessionParams, terminal bool, out io.Writer) error {
	h, base, err := r.findForDiff(ctx, p.Session)
	if err != nil {
		return err
	}
	if terminal {
		return h.tree.ShowPatch(ctx, base, out)
	}
	return h.tree.WithDiff(ctx, base, func(g git.Git, args []string) error { return g.Stream(ctx, out, append(args, "--")...) })
}

// Pager is the shell command through which the user's git shows a diff.
func (r *Repo) Pager(ctx context.Context) (string, error) {
	config, err := r.gitConfig()
	if err != nil {
		return "", err
	}
	switch own := config.Get("pager.diff"); {
	case own == "" || own == "true":
		return r.repo.Git().Line(ctx, "var", "GIT_PAGER")
	case config.Bool("pager.diff"):
		return own, nil
	}
	return "cat", nil
}

// ReadBase returns a file as it was in the commit that Diff compares with. One
// that did not exist is empty.
func (r *Repo) ReadBase(ctx context.Context, p api.FileParams) (api.BaseFile, error) {
	if !fs.ValidPath(p.Path) || p.Path == "." || strings.ContainsRune(p.Path, 0) {
		return api.BaseFile{}, fault.New(fault.Invalid, "%.200q is not a path within the worktree", p.Path).
			WithHint("pass a path from tyba/diff")
	}
	h, base, err := r.findForDiff(ctx, p.Session)
	if err != nil {
		return api.BaseFile{}, err
	}
	g := h.repo.Common()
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
