package workspace

import (
	"path/filepath"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/confine/toolchain"
	"tyba-sidecar/internal/core/data/store"
)

// layOutGit adds git's directories to a sandbox.
func (s *Session) layOutGit(layout *sandbox.Layout) {
	layout.GitDir = s.visibleGitDir()
	layout.AdminDir = s.Tree.Admin()
	layout.PrivateGit = s.Private().Path()
	layout.Branch = s.Record.Branch
	// A clone made with --reference or --shared borrows the objects of others.
	for _, dir := range s.Repo.Git.Alternates() {
		layout.Grant.Mounts = append(layout.Grant.Mounts, sandbox.Mount{Path: store.Real(dir)})
	}
	layout.Grant.Mounts = append(layout.Grant.Mounts, sandbox.Mount{Path: s.Tree.Modules(), Writable: true})
}

// visibleGitDir keeps from a stranger's code the configuration, where tokens can be.
func (s *Session) visibleGitDir() string {
	if !s.Record.Rights().Checkout && sandbox.PrivateGitDir {
		return filepath.Join(s.Repo.Git.CommonDir, "objects")
	}
	return s.Repo.Git.CommonDir
}

// gitPolicy is the sandbox of the product's own git calls, on the private git
// directory or on the real one.
func (s *Session) gitPolicy(program string, private bool) *sandbox.Policy {
	home := s.Machine.Home
	if private {
		return sandbox.New(s.layout(toolchain.Programs(home, filepath.Dir(program), program)))
	}
	grant := toolchain.Programs(home, s.Machine.SearchPath(), program)
	grant.Mounts = append(grant.Mounts, toolchain.Git(home, s.Tree.Config, false).Mounts...)
	grant.Mounts = append(grant.Mounts, sandbox.Mount{Path: s.Tree.Scratch()})
	layout := s.layout(grant)
	layout.PrivateGit = ""
	return sandbox.New(layout)
}
