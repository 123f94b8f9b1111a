package toolchain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/confine/sandbox"
)

// A manager keeps versions of programs in one folder of the user's. A sandbox
// gets a mirror of that folder in the repository's cache: links to what the user
// has, with room for more. So setup can install a missing version, once for all
// sessions, at a path that also works outside.
type manager struct {
	name     string // of the mirror, in the cache
	variable string // says where the folder is
	usual    string // the folder's usual place under HOME

	open   []string // patterns of the folders that take new entries
	copies []string // patterns of the files that the manager rewrites
	own    []string // patterns of what is left out, so that the mirror makes its own
	always bool     // the mirror is used even if the user has no such folder

	inLibrary bool // on macOS, the folder is in ~/Library/Caches and not in ~/.cache
}

var (
	mise = manager{
		name: "toolchains/mise", variable: "MISE_DATA_DIR", usual: ".local/share/mise",
		open:   []string{"installs", "installs/*", "installs/*/*", "installs/node/*/bin", "plugins", "shims", "migrations"},
		copies: []string{"installs/.mise*", "installs/*/.mise*"},
		own:    []string{"downloads"},
	}
	nvm = manager{
		name: "toolchains/nvm", variable: "NVM_DIR", usual: ".nvm",
		open:   []string{"versions", "versions/*", "versions/*/*", "versions/*/*/bin", "alias", "alias/lts"},
		copies: []string{"alias/*", "alias/lts/*"},
		own:    []string{".cache"},
	}
	rustup = manager{
		name: "toolchains/rustup", variable: "RUSTUP_HOME", usual: ".rustup",
		open: []string{"toolchains"}, copies: []string{"settings.toml"}, own: []string{"downloads", "tmp", "update-hashes"},
	}
	managers = []manager{
		mise, nvm, rustup,
		likeRbenv("rbenv", "RBENV_ROOT"), likeRbenv("pyenv", "PYENV_ROOT"), likeRbenv("nodenv", "NODENV_ROOT"),
		{
			name: "toolchains/asdf", variable: "ASDF_DATA_DIR", usual: ".asdf",
			open:   []string{"installs", "installs/*", "installs/*/*", "installs/nodejs/*/bin", "plugins", "shims"},
			copies: []string{"shims/*"},
			own:    []string{"downloads", "tmp"},
		},
		{
			// uv passes over an installation that is a link.
			name: "toolchains/uv-python", variable: "UV_PYTHON_INSTALL_DIR", usual: ".local/share/uv/python",
			open: []string{"*"}, own: []string{".*"}, always: true,
		},
		// These lie in ~/.cache, which in a session is the repository's cache.
		{
			name: "ms-playwright", variable: "PLAYWRIGHT_BROWSERS_PATH", usual: ".cache/ms-playwright",
			own: []string{".*", "__dirlock"}, inLibrary: true,
		},
		{name: "puppeteer", variable: "PUPPETEER_CACHE_DIR", usual: ".cache/puppeteer", open: []string{"*"}},
		{name: "Cypress", variable: "CYPRESS_CACHE_FOLDER", usual: ".cache/Cypress", inLibrary: true},
		{
			name: "node/corepack", variable: "COREPACK_HOME", usual: ".cache/node/corepack",
			open: []string{"v1", "v1/*"}, copies: []string{"lastKnownGood.json"},
		},
	}
)

// likeRbenv describes rbenv or one of its forks, whose shims spell out their root.
func likeRbenv(name, variable string) manager {
	return manager{
		name: "toolchains/" + name, variable: variable, usual: "." + name,
		open: []string{"versions", "shims"}, copies: []string{"shims/*", "version"}, own: []string{"cache", "sources", "shims/.*"},
	}
}

// root is where the user's folder is.
func (m manager) root(home string, picked map[string]string) string {
	if path := picked[m.variable]; filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	if rest, ok := strings.CutPrefix(m.usual, ".cache/"); ok && m.inLibrary && runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library/Caches", rest)
	}
	return xdgPath(home, picked, m.usual)
}

// xdgPath is where the user has what usually lies at that path under HOME.
func xdgPath(home string, picked map[string]string, usual string) string {
	for variable, folder := range map[string]string{
		"XDG_CONFIG_HOME": ".config/", "XDG_DATA_HOME": ".local/share/",
		"XDG_STATE_HOME": ".local/state/", "XDG_CACHE_HOME": ".cache/",
	} {
		if rest, ok := strings.CutPrefix(usual, folder); ok && filepath.IsAbs(picked[variable]) {
			return filepath.Join(picked[variable], rest)
		}
	}
	return filepath.Join(home, usual)
}

// Tools is what a sandbox needs to use the user's tools and to add its own.
type Tools struct {
	Grant   sandbox.Grant
	Vars    map[string]string
	Path    []string
	Notices []string
}

// Mirror gives a sandbox a mirror of each manager's folder, in cache. The
// folders of shims on path are replaced by the mirrors' own.
func Mirror(ctx context.Context, home, cache string, picked map[string]string, path []string) (Tools, error) {
	v := newView(home)
	tools := Tools{Path: slices.Clone(path), Vars: map[string]string{
		// Yarn records this path in .pnp.cjs, and fails where a link leads to it.
		"YARN_GLOBAL_FOLDER": filepath.Join(cache, "yarn-berry"),
	}}
	var programs []string
	var failures error
	for _, m := range managers {
		root := m.root(home, picked)
		source := v.resolve(root)
		exists := source != "" && !v.tooMuch(source)
		if !exists && !m.always {
			continue
		}
		if exists {
			launchers, err := m.refresh(ctx, root, cache)
			if err != nil {
				failures = errors.Join(failures, fmt.Errorf("cannot mirror %s: %w", root, err))
				continue
			}
			programs = append(programs, launchers...)
			v.show(root)
		}
		mirror := filepath.Join(cache, m.name)
		tools.Vars[m.variable] = mirror
		for _, place := range slices.Compact([]string{root, filepath.Join(home, m.usual)}) {
			tools.Grant.HomeLinks = append(tools.Grant.HomeLinks, sandbox.Link{Path: place, Target: mirror, Folder: true})
		}
		if i := slices.Index(tools.Path, filepath.Join(root, "shims")); i >= 0 {
			tools.Path[i] = filepath.Join(mirror, "shims")
		}
	}
	v.showPrograms(programs)
	tools.Grant.Mounts = v.mounts
	return tools, failures
}
