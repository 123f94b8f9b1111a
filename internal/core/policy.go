package core

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/confine/toolchain"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/git"
)

// visibleCheckout is the checkout, unless the session holds a stranger's code.
func (h *handle) visibleCheckout() string {
	if h.record.Untrusted {
		return ""
	}
	return h.Path()
}

// visibleGitDir keeps from a stranger's code the configuration, where tokens can be.
func (h *handle) visibleGitDir() string {
	if h.record.Untrusted && sandbox.PrivateGitDir {
		return filepath.Join(h.repo.CommonDir, "objects")
	}
	return h.repo.CommonDir
}

// checkSharedGitDir is for macOS, where git inside works in the real git
// directory, and cannot start unless it may read the configuration.
func (h *handle) checkSharedGitDir(ctx context.Context) (notice string, err error) {
	if h.tree.Config.Get("extensions.refstorage") == "reftable" {
		notice = "`git commit` will fail in the sandbox, which on macOS cannot open one branch of a reftable; " +
			"commit from outside it, or run `git refs migrate --ref-format=files` while the repository has no sessions"
	}
	if !h.record.Untrusted {
		return notice, nil
	}
	config, err := h.repo.Git().ReadConfig(ctx)
	if slices.ContainsFunc(config, func(entry git.Entry) bool { return entry.Secret() && store.Within(h.repo.CommonDir, entry.Origin) }) {
		err = fault.New(fault.NeedsTrust,
			"the repository's git configuration holds a login, which on macOS the sandbox cannot hide from pull request %d", h.record.PR).
			WithHint("move the login to a credential helper, or confirm with `tyba-sidecar trust %s`", h.record.Name)
	}
	return notice, err
}

func (h *handle) layout(grant sandbox.Grant) sandbox.Layout {
	grant.Mounts = append(grant.Mounts, sandbox.Mount{Path: h.tree.Modules(), Writable: true})
	return sandbox.Layout{
		Home: h.Home, Data: h.Data, Settings: h.machine.Settings,
		Worktree: h.record.Path, Checkout: h.visibleCheckout(), GitDir: h.visibleGitDir(), AdminDir: h.tree.Admin(),
		PrivateGit: h.private().Path(), Branch: h.record.Branch, Private: h.folder.Private(), Cache: h.cache(), Grant: grant,
	}
}

// cache is shared by a repository's sessions, but not with a stranger's code.
func (h *handle) cache() string {
	if h.record.Untrusted {
		return filepath.Join(string(h.folder), "cache")
	}
	return h.file("cache")
}

// policy is the sandbox of a launch: the session's own places, what the launch
// was granted, and what the user's settings add.
func (h *handle) policy(grant sandbox.Grant) *sandbox.Policy {
	settings, _ := h.settings() // no handle is made if they are broken
	for _, path := range settings.Sandbox.Read {
		grant.Mounts = append(grant.Mounts, sandbox.Mount{Path: path})
	}
	for _, path := range settings.Sandbox.Write {
		grant.Mounts = append(grant.Mounts, sandbox.Mount{Path: path, Writable: true})
	}
	grant.Mounts = append(grant.Mounts, h.borrowedObjects()...)
	return sandbox.New(h.layout(grant))
}

// gitPolicy is the sandbox of the product's own git calls, on the private git
// directory or on the real one.
func (h *handle) gitPolicy(program string, private bool) *sandbox.Policy {
	grant := sandbox.Grant{Mounts: h.borrowedObjects()}
	if private {
		grant.Add(toolchain.Programs(h.Home, filepath.Dir(program), program))
		return sandbox.New(h.layout(grant))
	}
	grant.Add(toolchain.Programs(h.Home, h.searchPath(), program))
	grant.Mounts = slices.Concat(grant.Mounts, toolchain.Git(h.Home, h.tree.Config, false).Mounts, []sandbox.Mount{{Path: h.tree.Scratch()}})
	layout := h.layout(grant)
	layout.PrivateGit = ""
	return sandbox.New(layout)
}

// borrowedObjects are the object stores of a clone made with --reference or --shared.
func (h *handle) borrowedObjects() (mounts []sandbox.Mount) {
	for _, dir := range h.repo.Alternates() {
		mounts = append(mounts, sandbox.Mount{Path: store.Real(dir)})
	}
	return mounts
}

// searchPath is where the product looks for the programs that git calls. An
// editor's own PATH often lacks git-lfs.
func (m *machine) searchPath() string { return os.Getenv("PATH") + ":" + m.user().Path() }
