package toolchain

import (
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/input/env"
)

// ownBins lists the folders under HOME into which installers put programs.
var ownBins = []string{".local/bin", "bin", "go/bin", ".cargo/bin", ".bun/bin", ".deno/bin"}

// sessionTools is the folder in the session's HOME that takes what npm and
// corepack would install beside the user's Node.js, which is read-only.
const sessionTools = ".session-tools"

// OpenBins lets commands install programs where the user would. Each such folder
// among mounts is opened, and on path the session's comes before the user's.
func OpenBins(home, sessionHome string, mounts []sandbox.Mount, path []string) (opened []string) {
	isBin := func(dir string) bool {
		rest, inHome := strings.CutPrefix(dir, home+"/")
		return inHome && slices.Contains(ownBins, rest)
	}
	for i, mount := range mounts {
		mounts[i].Open = isBin(mount.Path)
	}
	for _, dir := range path {
		if isBin(dir) {
			opened = append(opened, filepath.Join(sessionHome, dir[len(home):]))
		}
		opened = append(opened, dir)
	}
	// Debian's profile adds this one only once it exists.
	if local := filepath.Join(sessionHome, ownBins[0]); !slices.Contains(opened, local) {
		opened = append(opened, local)
	}
	return opened
}

// NodeInstalls makes `corepack enable` and `npm install --global` work with the
// Node.js on path. Its Path goes before that one.
func (p Project) NodeInstalls(vars map[string]string, path string) Tools {
	npm, found := env.LookPath("npm", path)
	if !found {
		return Tools{}
	}
	prefix := filepath.Join(p.SessionHome, sessionTools)
	tools := Tools{Path: []string{filepath.Join(prefix, "bin")}, Vars: map[string]string{}}
	// corepack puts its shims in the folder in which PATH has corepack itself.
	if corepack, found := env.LookPath("corepack", path); found {
		tools.Grant.HomeLinks = []sandbox.Link{{Path: filepath.Join(p.Home, sessionTools, "bin/corepack"), Target: corepack}}
	}
	if store.Within("/usr", npm) && !strings.Contains(usersSettings(p.Home, p.Picked, ".npmrc"), "prefix") {
		return tools // The user cannot install there either.
	}
	if mirror := vars[nvm.variable]; mirror != "" {
		prefix = filepath.Join(mirror, sessionTools) // nvm refuses a prefix outside its folder.
		tools.Path = append(tools.Path, filepath.Join(prefix, "bin"))
	}
	tools.Vars["NPM_CONFIG_PREFIX"] = prefix
	if global := filepath.Join(npm, "../../etc/npmrc"); store.Exists(global) {
		tools.Vars["NPM_CONFIG_GLOBALCONFIG"] = global // It would move with the prefix.
	}
	return tools
}
