//go:build twins

package twins

import (
	"crypto/rand"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"tyba-sidecar/internal/testenv"
)

// publish puts version 1.0.0 of a package into the index.
func (u *user) publish(name string, manifest map[string]any, files map[string]string) {
	manifest["name"], manifest["version"] = name, "1.0.0"
	encoded, _ := json.Marshal(manifest)
	files["package.json"] = string(encoded)
	for file, content := range files {
		u.write("sources/"+name+"/package/"+file, content)
	}
	u.Sh(`mkdir -p ~/index/-; tar czf ~/index/-/"$1".tgz -C ~/sources/"$1" package`, name)
	tarball, err := os.ReadFile(u.Home + "/index/-/" + name + ".tgz")
	testenv.Must(u.T, err)
	sum := sha512.Sum512(tarball)
	manifest["dist"] = map[string]string{
		"tarball": "$INDEX/-/" + name + ".tgz", "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:]),
	}
	encoded, _ = json.Marshal(map[string]any{
		"name": name, "dist-tags": map[string]string{"latest": "1.0.0"}, "versions": map[string]any{"1.0.0": manifest},
		"time": map[string]string{"1.0.0": "2020-01-01T00:00:00Z"},
	})
	u.write("index/"+name, string(encoded))
}

// nodeProject depends on a package that has a dependency of its own.
func (u *user) nodeProject() {
	u.publish("inner", map[string]any{}, map[string]string{"index.js": `module.exports = "inner"`})
	u.publish("extra", map[string]any{"bin": "index.js"}, map[string]string{"index.js": "#!/usr/bin/env node\nconsole.log('extra')"})
	u.publish("outer", map[string]any{"dependencies": map[string]string{"inner": "1.0.0"}},
		map[string]string{"index.js": `module.exports = "outer " + require("inner")`})
	u.write(".npmrc", "registry=$INDEX/\naudit=false\nupdate-notifier=false\n")
	u.write(".yarnrc.yml", "npmRegistryServer: $INDEX\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n")
	u.Write("package.json", `{"name": "app", "scripts": {"app": "node app.js"}, "dependencies": {"outer": "1.0.0"}}`)
	u.Write("app.js", `console.log(require("outer"))`)
}

func TestNodePackageManagers(t *testing.T) {
	const node, pnp = "node app.js", "node -r ./.pnp.cjs app.js"
	type mode struct{ program, setup, file, settings, check string }
	modes := map[string]mode{
		"npm hoisted":      {"npm", "npm install", "", "", node},
		"npm nested":       {"npm", "npm install", ".npmrc", "install-strategy=nested", node},
		"npm linked":       {"npm", "npm install", ".npmrc", "install-strategy=linked", node},
		"yarn pnp":         {"yarn", "yarn install", "", "", "yarn app"},
		"yarn local cache": {"yarn", "yarn install", ".yarnrc.yml", "enableGlobalCache: false", pnp},
		"yarn modules":     {"yarn", "yarn install", ".yarnrc.yml", "nodeLinker: node-modules", node},
		"yarn hard links":  {"yarn", "yarn install", ".yarnrc.yml", "nodeLinker: node-modules\nnmMode: hardlinks-global", node},
		"yarn pnpm":        {"yarn", "yarn install", ".yarnrc.yml", "nodeLinker: pnpm", node},
		"bun hoisted":      {"bun", "bun install --linker hoisted", "", "", "bun app.js"},
		"bun isolated":     {"bun", "bun install --linker isolated", "", "", "bun app.js"},
		"bun symlink":      {"bun", "bun install --linker hoisted --backend symlink", "", "", "node --preserve-symlinks app.js"},
	}
	for _, pnpm := range []string{"pnpm", "pnpm10"} {
		for name, settings := range map[string]string{
			"isolated": "nodeLinker: isolated", "hoisted": "nodeLinker: hoisted", "pnp": "nodeLinker: pnp",
			"global store": "enableGlobalVirtualStore: true",
		} {
			modes[pnpm+" "+name] = mode{pnpm, pnpm + " install", "pnpm-workspace.yaml", settings, pnpm + " --silent run app"}
		}
	}
	for name, mode := range modes {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "node", mode.program)
			u.nodeProject()
			if mode.file != "" {
				u.Write(mode.file, mode.settings)
			}
			u.twins(mode.setup, mode.check, "outer inner")
			if strings.HasSuffix(name, "global store") {
				return // The links need the store's true path, and pnpm outside refuses a store that is not its own.
			}
			// Each side can go on from where the other left off.
			u.shell(u.worktree, mode.program+" add extra")
			u.inside("twin", mode.program+" remove extra")
			testenv.Equal(t, "after both sides changed it", u.inside("twin", mode.check), "outer inner")
		})
	}
}

func TestPnpmWhoseHomeIsOnPath(t *testing.T) {
	u := newUser(t, "node", "pnpm10")
	u.nodeProject()
	u.write(".bashrc", "export PNPM_HOME=~/.local/share/pnpm; PATH=$PNPM_HOME:$PATH")
	u.write(".local/share/pnpm/store/mine", "")
	u.twins("pnpm10 install", "node app.js", "outer inner")
	u.shell(u.worktree, "pnpm10 add extra")
	testenv.Equal(t, "links to an installed file", u.inside("twin", "stat -c %h node_modules/outer/index.js"), "2")
}

func TestCorepackAndGlobalInstalls(t *testing.T) {
	u := newUser(t, "node", "npm", "corepack")
	u.nodeProject()
	u.Sh(`mkdir -p ~/index/@yarnpkg/cli-dist/-; cd "$1"
		tar czf ~/index/@yarnpkg/cli-dist/-/cli-dist-4.19.0.tgz --transform 's,^,package/,' package.json bin`, installed(t, "@yarnpkg/cli-dist"))
	u.write("index/@yarnpkg/cli-dist/4.19.0", `{"dist": {"tarball": "$INDEX/@yarnpkg/cli-dist/-/cli-dist-4.19.0.tgz"}}`)
	u.write(".bashrc", "export COREPACK_NPM_REGISTRY=$INDEX COREPACK_INTEGRITY_KEYS=0 COREPACK_ENABLE_DOWNLOAD_PROMPT=0")
	u.Sh("echo prefix=~/.local >> ~/.npmrc")
	u.Write("package.json", `{"packageManager": "yarn@4.19.0", "dependencies": {"outer": "1.0.0"}}`)
	u.Commit()
	const setup, check = "corepack enable; yarn install; npm install --global extra", "yarn node app.js; extra"
	u.setUp("twin", setup)
	testenv.Equal(t, "in the session", u.inside("twin", check), "outer inner\nextra")
	u.Sh("test ! -e ~/.local/bin/yarn; test ! -e ~/.local/bin/extra")
	testenv.Equal(t, "in a plain worktree", u.plain(setup, check), "outer inner\nextra")
}

func TestSessionsShareFilesAsPlainWorktreesDo(t *testing.T) {
	for _, program := range []string{"pnpm", "pnpm10", "bun"} {
		t.Run(program, func(t *testing.T) {
			u := newUser(t, "node", program)
			u.nodeProject()
			files := map[string]string{"index.js": ""}
			for i := range 300 {
				files[fmt.Sprint("file", i)] = strings.Repeat(rand.Text(), 4000)
			}
			u.publish("inner", map[string]any{}, files)
			u.Commit()
			size := func(folders string) float64 {
				kibibytes, err := strconv.ParseFloat(u.Sh("du -skc "+folders+" | tail -1 | cut -f1"), 64)
				testenv.Must(t, err)
				return kibibytes
			}
			for i := range 6 {
				u.setUp(fmt.Sprint("s", i), program+" install")
				u.plain(program+" install", "true")
			}
			sessions, plain := size("~/.local/share/tyba-sidecar ~/tyba-worktrees"), size("~/plain-* $(ls -d ~/.local/share/pnpm ~/.bun 2>/dev/null)")
			t.Logf("six sessions take %.0f KiB, and six plain worktrees %.0f KiB", sessions, plain)
			if sessions > 1.5*plain {
				t.Error("the sessions take more than 1.5 times the disk")
			}
		})
	}
}

func TestAnEditStaysInItsSessionWhereFilesAreCopied(t *testing.T) {
	u := newUser(t, "node", "pnpm10")
	u.nodeProject()
	u.Commit()
	for _, session := range []string{"one", "two"} {
		u.setUp(session, "pnpm10 install --package-import-method copy")
	}
	u.inside("one", `echo '+ " edited"' >> node_modules/outer/index.js`)
	testenv.Equal(t, "the other session", u.inside("two", "node app.js"), "outer inner")
}
