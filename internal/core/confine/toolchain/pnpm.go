package toolchain

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/store"
)

func defaultPnpmStore(home string, picked map[string]string) string {
	return filepath.Join(cmp.Or(picked["PNPM_HOME"], xdgPath(home, picked, ".local/share/pnpm")), "store")
}

// LinksIntoPnpmStore reports whether the project or the user's settings turn on
// pnpm's global virtual store. Then node_modules is made of links into the
// store, which must be named by its true path for them to work outside.
func (p Project) LinksIntoPnpmStore(settings sandbox.Grant) bool {
	if !store.Exists(filepath.Join(p.Worktree, "package.json")) {
		return false
	}
	contents := [][]byte{p.read("pnpm-workspace.yaml"), p.read(".npmrc")}
	for _, file := range slices.Concat(settings.Settings, settings.Files) {
		contents = append(contents, file.Content)
	}
	for line := range bytes.Lines(bytes.Join(contents, []byte("\n"))) {
		switch key, value := setting(string(line)); key {
		case "enableGlobalVirtualStore", "enable-global-virtual-store", "virtualStoreType":
			return strings.HasPrefix(value, "true") || strings.HasPrefix(value, "global")
		}
	}
	return false
}
