package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"tyba-sidecar/internal/testenv"
)

// TestGitThroughTheShim runs the scripts about git as macOS would: with no mount over the git directory.
func TestGitThroughTheShim(t *testing.T) {
	t.Parallel()
	root, err := os.MkdirTemp(testenv.Scratch, "shim")
	testenv.Must(t, err)
	scripts := slices.DeleteFunc(matches("testdata/sandboxgit/*.txtar"), func(script string) bool {
		return filepath.Base(script) == "checkout.txtar" // Only a mount makes --git-common-dir lie in the checkout.
	})
	testscript.Run(t, testscript.Params{
		Files:       scripts,
		WorkdirRoot: root,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TYBA_SIDECAR_GIT_SHIM", "1")
			return setUpScript(env)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"tyba": tyba, "sh": shell, "init": initRepo, "approve": approve, "worktree": worktree, "eventually": eventually,
		},
	})
}
