package core

import (
	"context"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/input/config"
	"tyba-sidecar/internal/core/input/consent"
	"tyba-sidecar/internal/core/vcs/git"
)

// This file decides which bytes of .tyba/ are meant.

// resolve looks up a base, HEAD if it is empty.
func (r *Repo) resolve(ctx context.Context, base string) (git.Head, error) {
	if base == "" {
		base = "HEAD"
	}
	head, err := r.repo.Git().Resolve(ctx, base)
	switch {
	case err != nil || head.Commit != "":
		return head, err
	case base == "HEAD":
		return head, fault.New(fault.Failed, "%s has no commit yet, and a worktree starts from one", r.Path()).
			WithHint("make a first commit, then try again")
	}
	return head, fault.New(fault.NotFound, "%.200q is not a branch, tag or commit of this repository", base).
		WithHint("`git branch --all` lists the branches; `git fetch` brings in new ones")
}

// checkoutFiles are the checkout's working copies. Where there is none to edit,
// in a bare repository or outside a sparse cone, they are those of HEAD.
func (r *Repo) checkoutFiles(ctx context.Context) (consent.Files, error) {
	if r.repo.Bare() {
		return committedFiles(ctx, r.repo.Git())
	}
	files := consent.ReadWorkingCopy(r.Path())
	config, err := r.gitConfig()
	if err != nil || !config.Bool("core.sparsecheckout") {
		return files, err
	}
	return addOutsideCone(ctx, r.repo.Git(), files)
}

func committedFiles(ctx context.Context, g git.Git) (consent.Files, error) {
	head, err := g.Resolve(ctx, "HEAD")
	if err != nil || head.Commit == "" {
		return nil, err
	}
	return consent.ReadCommit(ctx, g, head.Commit)
}

// addOutsideCone adds to files those that a sparse checkout leaves out.
func addOutsideCone(ctx context.Context, g git.Git, files consent.Files) (consent.Files, error) {
	tags, err := g.Fields(ctx, "ls-files", "-z", "-t", "--", consent.Folder)
	if err != nil || !slices.ContainsFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, "S ") }) {
		return files, err
	}
	committed, err := committedFiles(ctx, g)
	return choose(func(path string) consent.Files {
		if _, present := files.Find(path); !present && slices.Contains(tags, "S "+path) {
			return committed
		}
		return files
	}), err
}

// choose takes each file from the source that from names for it.
func choose(from func(path string) consent.Files) (files consent.Files) {
	for _, path := range consent.Paths {
		if file, ok := from(path).Find(path); ok {
			files = append(files, file)
		}
	}
	return files
}

// newestFiles are the versions that running setup again would take up: the
// session's own copy if it was edited there, otherwise that of its source.
func (h *handle) newestFiles(ctx context.Context) (consent.Files, error) {
	atBase, err := consent.ReadCommit(ctx, h.repo.Common(), h.record.Base)
	if err != nil {
		return nil, err
	}
	source, own := atBase, consent.ReadWorkingCopy(h.record.Path)
	if h.record.FromCheckout {
		if source, err = h.checkoutFiles(ctx); err != nil {
			return nil, err
		}
	}
	return choose(func(path string) consent.Files {
		copied, present := own.Find(path)
		if original, existed := atBase.Find(path); present && (!existed || !copied.SameText(original)) {
			return own
		}
		return source
	}), nil
}

// newestVersions are those of newestFiles, except that an unapproved edit to a
// file which is not about to run displaces nothing. The notices say so.
func (h *handle) newestVersions(ctx context.Context) (versions map[string]session.Version, notices []string, err error) {
	files, err := h.newestFiles(ctx)
	versions = versionsOf(files)
	for _, file := range files {
		kept, has := h.record.Versions[file.Path]
		if _, ok := h.approvals.Lookup(file.Path, file.SHA256); has && !ok && file.Path != api.SetupPath && kept != versions[file.Path] {
			versions[file.Path] = kept
			notices = append(notices, "the newest "+file.Path+" is not approved, so the session keeps the one that it had")
		}
	}
	return versions, notices, err
}

func versionsOf(files consent.Files) map[string]session.Version {
	versions := map[string]session.Version{}
	for _, file := range files {
		version := session.Version{SHA256: file.SHA256}
		if file.Problem != nil {
			version.Problem = file.Problem.Error()
		}
		versions[file.Path] = version
	}
	return versions
}

// approved returns a session's version of a file, if it has one. The error says
// why that version cannot take effect now.
func (r *Repo) approved(record session.Record, path string) (file consent.Approved, exists bool, err error) {
	version, exists := record.Versions[path]
	if !exists {
		return file, false, nil
	} else if version.Problem != "" {
		return file, true, unusable(fault.NeedsApproval, path, version.Problem)
	}
	file, ok := r.approvals.Lookup(path, version.SHA256)
	if !ok {
		return file, true, fault.New(fault.NeedsApproval, "%s is not approved", path).
			WithHint("read and approve it with `tyba-sidecar approve --session %s`", record.Name)
	}
	return file, true, nil
}

func unusable(code fault.Code, path, problem string) error {
	return fault.New(code, "%s", consent.Unusable(path, problem)).WithHint("replace it with an ordinary text file")
}

// repoConfig is a session's approved configuration. The notices say why it, or
// a part of it, is not in effect.
func (r *Repo) repoConfig(record session.Record) (config.Repo, []string) {
	file, exists, err := r.approved(record, api.ConfigPath)
	if !exists || record.Untrusted {
		return config.Repo{}, nil
	}
	var loaded config.Repo
	if err == nil {
		loaded, err = config.LoadRepo(file)
	}
	if err != nil {
		return config.Repo{}, []string{"the repository's configuration was not loaded: " + fault.Sentence(err)}
	}
	return loaded, loaded.Warnings
}
