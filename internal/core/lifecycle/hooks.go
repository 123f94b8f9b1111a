package lifecycle

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/workspace"
)

// skippedHook says, once for each repository, that its post-checkout hook did
// not run for a new worktree as it would for one made by hand. The hooks that
// only call git-lfs, or an empty husky, do nothing that a session lacks.
func skippedHook(s *workspace.Session) string {
	hooks := filepath.Join(s.Repo.Git.CommonDir, "hooks")
	if path := s.Tree.Config.Get("core.hookspath"); path != "" {
		hooks = store.Under(s.Repo.Checkout(), git.ExpandHome(path))
	}
	if strings.HasSuffix(hooks, ".husky/_") {
		hooks = filepath.Dir(hooks) // Husky has a stub for every hook, and the project's own lie above them.
	}
	hook := filepath.Join(hooks, "post-checkout")
	const longest = 1 << 20
	content, err := store.ReadRegular(os.OpenFile, hook, longest)
	runnable := filepath.Base(hooks) == ".husky" || unix.Access(hook, unix.X_OK) == nil
	if err != nil || !runnable || onlyLFS(string(content)) || !s.Repo.FirstTime("post-checkout") {
		return ""
	}
	return "the repository's post-checkout hook is not run for a session; call it from .tyba/setup.sh if the worktree needs it"
}

func onlyLFS(script string) bool {
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' && !strings.Contains(line, "git-lfs") && !strings.Contains(line, "git lfs") {
			return false
		}
	}
	return true
}
