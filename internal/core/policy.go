package core

import (
	"os"
	"path/filepath"

	"tyba-sidecar/internal/core/sandbox"
	"tyba-sidecar/internal/core/store"
	"tyba-sidecar/internal/core/toolchain"
)

// visibleCheckout is the checkout, unless the session holds a stranger's code.
func (h *handle) visibleCheckout() string {
	if h.record.Untrusted {
		return ""
	}
	return h.Path()
}

func (h *handle) layout(grant sandbox.Grant) sandbox.Layout {
	grant.Mounts = append(grant.Mounts, sandbox.Mount{Path: h.tree.Modules(), Writable: true})
	return sandbox.Layout{
		Home: h.Home, Data: h.Data, Settings: h.machine.Settings,
		Worktree: h.record.Path, Checkout: h.visibleCheckout(), GitDir: h.repo.CommonDir, AdminDir: h.tree.Admin(),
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
	layout := h.layout(grant)
	if h.record.Untrusted && sandbox.PrivateGitDir {
		// The rest of the git directory has its configuration, where tokens can be.
		layout.GitDir = filepath.Join(layout.GitDir, "objects")
	}
	return sandbox.New(layout)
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
	grant.Mounts = append(grant.Mounts, sandbox.Mount{Path: h.tree.Scratch()})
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
