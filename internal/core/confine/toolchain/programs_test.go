package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	os.Exit(m.Run())
}

const worktree = "tyba-worktrees/app/fix"

// newHome makes a HOME that holds executable files, and links written as
// "name -> target", where ~ stands for that HOME.
func newHome(t testing.TB, entries ...string) string {
	t.Helper()
	home := store.Real(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("XDG_DATA_HOME", "")
	t.Setenv("XDG_CONFIG_HOME", "")
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		path := write(t, home, name, "")
		testenv.Must(t, os.Chmod(path, 0o755))
		if isLink {
			testenv.Must(t, os.Remove(path))
			testenv.Must(t, os.Symlink(strings.ReplaceAll(target, "~", home), path))
		}
	}
	return home
}

func write(t testing.TB, home, name, content string) string {
	t.Helper()
	path := filepath.Join(home, name)
	testenv.Must(t, store.MakeDir(filepath.Dir(path)))
	testenv.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func wantMounts(t *testing.T, home string, grant sandbox.Grant, want string) {
	t.Helper()
	var got []string
	for _, mount := range grant.Mounts {
		if mount.Writable {
			t.Errorf("%s is writable", mount.Path)
		}
		got = append(got, strings.TrimPrefix(mount.Path, home+"/"))
	}
	slices.Sort(got)
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("mounts = %q, want %q", got, want)
	}
}

func TestPrograms(t *testing.T) {
	for _, c := range []struct {
		name, path string
		files      []string
		want       string
	}{
		{"system, missing and relative entries", "/usr/bin:/bin:/opt/x/bin:~/none::.:bin", []string{"bin/x"}, ""},
		{"nvm", "~/.nvm/versions/node/v20/bin", []string{".nvm/versions/node/v20/bin/node"}, ".nvm"},
		{"pyenv in one mount", "~/.pyenv/shims:~/.pyenv/bin/", []string{".pyenv/shims/python", ".pyenv/bin/pyenv"}, ".pyenv"},
		{"shims anywhere", "~/tools/env/shims", []string{"tools/env/shims/x"}, "tools/env"},
		{"rustup without cargo's token", "~/.cargo/bin",
			[]string{".cargo/bin/rustup", ".cargo/bin/cargo -> rustup", ".cargo/credentials.toml", ".rustup/settings.toml"},
			".cargo/bin .rustup"},
		{"fnm's link", "~/.local/state/fnm_multishells/1/bin",
			[]string{".local/share/fnm/v20/bin/node", ".local/share/fnm/v20/lib/node_modules/npm", ".local/state/fnm_multishells/1 -> ~/.local/share/fnm/v20"},
			".local/share/fnm .local/state/fnm_multishells/1"},
		{"Go and its programs", "~/sdk/go/bin:~/go/bin", []string{"sdk/go/bin/go", "sdk/go/pkg/tool/x", "go/bin/gopls", "go/src/x"}, "go/bin sdk/go"},
		{"conda", "~/miniforge3/condabin", []string{"miniforge3/condabin/conda", "miniforge3/conda-meta/history"}, "miniforge3"},
		{"a nix profile", "~/.nix-profile/bin", []string{".nix-profile -> store/1", "store/1/bin/x"}, ".nix-profile/bin"},
		{"another project", "~/work/bin", []string{"work/bin/x", "work/.env", "work/libexec/x"}, "work/bin work/libexec"},
		{"what the user's links lead to", "~/.local/bin", []string{
			".local/bin/ruff -> ../share/uv/tools/ruff/bin/ruff", ".local/share/uv/tools/ruff/bin/ruff",
			".local/share/uv/python/3/bin/python", ".local/share/uv/credentials/credentials.toml",
			".local/bin/claude -> ~/.local/share/claude/versions/2", ".local/share/claude/versions/2",
			".local/bin/mine -> ~/notes/mine.sh", "notes/mine.sh", "notes/diary",
			".local/bin/broken -> nowhere", ".local/bin/loop -> loop", ".local/bin/folder -> ~/notes",
		}, ".local/bin .local/share/claude/versions .local/share/uv/python .local/share/uv/tools notes/mine.sh"},
		{"broad folders", "~:~/..:/:/tmp:~/.local:~/.local/share:~/.config:~/.ssh:~/up",
			[]string{".local/share/x", ".config/x", ".ssh/id", "up -> ~"}, ""},
		{"HOME as a prefix", "~/bin:~/shims", []string{"bin/x", "shims/x", "lib/node_modules/x", "pyvenv.cfg"}, "bin shims"},
		{"a repository's links", "~/work/bin", []string{"work/bin/x -> ~/private/x", "work/lib -> ~/private", "private/x"}, "work/bin"},
		{"links that a sandbox planted", "~/" + worktree + "/bin:~/current/bin:~/bin", []string{
			worktree + "/bin -> ~/private", "private/x", "current -> ~/" + worktree, "bin/x -> ~/current/bin/x",
		}, "bin"},
	} {
		t.Run(c.name, func(t *testing.T) {
			home := newHome(t, c.files...)
			wantMounts(t, home, Programs(home, strings.ReplaceAll(c.path, "~", home)), c.want)
		})
	}
}

func TestExtraProgramKeepsItsLinkAndItsPackages(t *testing.T) {
	home := newHome(t, "agents/node_modules/mine/cli.js", "agents/secret", "run -> agents/node_modules/mine/cli.js")
	grant := Programs(home, "/usr/bin", home+"/run", write(t, home, "not-executable", ""), "relative", "/bin/sh")
	wantMounts(t, home, grant, "agents/node_modules run")
}

func BenchmarkLaunch(b *testing.B) {
	home := newHome(b, ".nvm/versions/node/v20/bin/node", ".pyenv/shims/python", ".pyenv/bin/pyenv", ".cargo/bin/cargo",
		".rustup/settings.toml", "go/bin/gopls", "bin/x", ".local/bin/ruff -> ../share/uv/tools/ruff/bin/ruff", ".local/share/uv/tools/ruff/bin/ruff")
	write(b, home, ".npmrc", "registry=https://npm.example\n//npm.example/:_authToken=x\n")
	write(b, home, ".cargo/config.toml", "[net]\nretry = 2\n")
	path := strings.ReplaceAll("~/.nvm/versions/node/v20/bin:~/.pyenv/shims:~/.pyenv/bin:~/.cargo/bin:~/go/bin:~/bin:~/.local/bin:"+
		"/usr/local/go/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin", "~", home)
	for b.Loop() {
		Programs(home, path)
		Referenced(home, nil)
		Settings(home, map[string]string{"SSL_CERT_FILE": "/etc/ssl/cert.pem"}, false)
		Git(home, nil, false)
	}
}
