package toolchain

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/store"
)

// Project is one worktree, as the user's version managers see it.
type Project struct {
	Home     string
	Checkout string // empty if the user's trust does not carry over
	Worktree string
	Picked   map[string]string // the user's values of Variables

	SessionHome string // empty outside the sandbox
	Folder      string // the session's own, which no sandbox can write
	MiseIsOn    bool   // the user's shell activates mise
}

// read returns a file of the worktree, or nothing. A link cannot lead it outside.
func (p Project) read(name string) []byte { return readIn(p.Worktree, name) }

func readIn(dir, name string) []byte {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	content, _ := store.ReadRegular(root.OpenFile, name, maxSettings) // The manager says best what is wrong with it.
	return content
}

// userSettings decodes a TOML file of the user's, if it mentions key.
func userSettings(path, key string, into any) {
	if content, _ := store.ReadRegular(os.OpenFile, path, maxSettings); bytes.Contains(content, []byte(key)) {
		_ = toml.Unmarshal(content, into) // A broken file grants no trust.
	}
}

// inWorktree is the part of the worktree that answers to a folder in or around the checkout.
func (p Project) inWorktree(folder string) (path string, ok bool) {
	switch folder = ExpandHome(p.Home, folder); {
	case store.Within(folder, p.Checkout):
		return p.Worktree, true
	case store.Within(p.Checkout, folder):
		return p.Worktree + folder[len(p.Checkout):], true
	}
	return folder, store.Within(p.Worktree, folder)
}

// Trust carries over what the user has told their managers about the checkout.
func (p Project) Trust() Tools {
	tools := Tools{Vars: map[string]string{}}
	if p.Checkout == "" {
		return tools
	}
	if trusted := p.trustedByMise(); len(trusted) > 0 {
		tools.Vars["MISE_TRUSTED_CONFIG_PATHS"] = strings.Join(trusted, ":")
	}
	var settings struct{ Overrides map[string]string }
	userSettings(filepath.Join(rustup.root(p.Home, p.Picked), "settings.toml"), p.Checkout, &settings)
	if toolchain := settings.Overrides[p.Checkout]; toolchain != "" && p.Picked["RUSTUP_TOOLCHAIN"] == "" {
		tools.Vars["RUSTUP_TOOLCHAIN"] = toolchain
	}
	if envrc := p.allowedEnvrc(); envrc != nil {
		allowance := direnvAllowance(filepath.Join(p.Home, ".local/share"), p.Worktree, envrc)
		tools.Grant = toolchainsNamed(p.Home, string(envrc))
		tools.Grant.Settings = []sandbox.File{{Path: allowance, Content: []byte(p.Worktree + "/.envrc\n")}}
	} else if p.envrcHasChanged() {
		tools.Notices = []string{"the worktree's .envrc differs from the one that you allowed in the checkout; " +
			"direnv loads it once it is allowed in the session"}
	}
	return tools
}

func (p Project) trustedByMise() (trusted []string) {
	var config struct {
		Settings struct {
			Paths []string `toml:"trusted_config_paths"`
		}
	}
	userSettings(xdgPath(p.Home, p.Picked, ".config/mise/config.toml"), "trusted_config_paths", &config)
	folders := append(config.Settings.Paths, filepath.SplitList(p.Picked["MISE_TRUSTED_CONFIG_PATHS"])...)

	// mise records each answer as a link, which holds for that one folder.
	state := cmp.Or(p.Picked["MISE_STATE_DIR"], xdgPath(p.Home, p.Picked, ".local/state/mise"))
	answers, _ := os.ReadDir(filepath.Join(state, "trusted-configs")) // Most users have no mise.
	for _, answer := range answers {
		folder, err := os.Readlink(filepath.Join(state, "trusted-configs", answer.Name()))
		if err == nil && (store.Within(p.Checkout, folder) || store.Within(p.Worktree, folder)) {
			folders = append(folders, folder)
		}
	}
	for _, folder := range folders {
		if path, ok := p.inWorktree(folder); ok && !slices.Contains(trusted, path) {
			trusted = append(trusted, path)
		}
	}
	// These files can run commands, so outside the sandbox only the checkout's own versions count.
	differs := func(name string) bool {
		content := p.read(name)
		return content != nil && !bytes.Equal(content, readIn(p.Checkout, name))
	}
	if p.SessionHome == "" && len(trusted) > 0 && slices.ContainsFunc(miseFiles, differs) {
		return nil
	}
	return trusted
}

// direnvAllowance is the file by which direnv knows that this .envrc in that folder is allowed.
func direnvAllowance(dataHome, folder string, envrc []byte) string {
	hash := sha256.Sum256(append([]byte(folder+"/.envrc\n"), envrc...))
	return filepath.Join(dataHome, "direnv/allow", hex.EncodeToString(hash[:]))
}

// allowedEnvrc returns the worktree's .envrc if the user has allowed those very bytes.
func (p Project) allowedEnvrc() []byte {
	if p.Checkout == "" || !store.Exists(filepath.Join(p.Worktree, ".envrc")) {
		return nil
	}
	envrc := p.read(".envrc")
	for _, folder := range []string{p.Checkout, p.Worktree} {
		if store.Exists(direnvAllowance(xdgPath(p.Home, p.Picked, ".local/share/"), folder, envrc)) {
			return envrc
		}
	}
	var config struct {
		Whitelist struct{ Prefix, Exact []string }
	}
	userSettings(xdgPath(p.Home, p.Picked, ".config/direnv/direnv.toml"), "whitelist", &config)
	covers := func(path string) bool { return store.Within(ExpandHome(p.Home, path), p.Checkout+"/.envrc") }
	listed := slices.ContainsFunc(slices.Concat(config.Whitelist.Prefix, config.Whitelist.Exact), covers)
	if listed && bytes.Equal(envrc, readIn(p.Checkout, ".envrc")) {
		return envrc
	}
	return nil
}

// envrcHasChanged reports whether the user's shell loads an .envrc in the checkout, and the session's would not.
func (p Project) envrcHasChanged() bool {
	return store.Exists(filepath.Join(p.Worktree, ".envrc")) && !p.envrcAllowedInSession() &&
		store.Exists(direnvAllowance(xdgPath(p.Home, p.Picked, ".local/share/"), p.Checkout, readIn(p.Checkout, ".envrc")))
}

func (p Project) envrcAllowedInSession() bool {
	return p.SessionHome != "" && store.Exists(direnvAllowance(p.SessionHome+"/.local/share", p.Worktree, p.read(".envrc")))
}

// toolchainsNamed shows the folders of programs that a script names by their whole path.
func toolchainsNamed(home, script string) sandbox.Grant {
	var path []string
	for word := range strings.FieldsFuncSeq(script, func(c rune) bool { return strings.ContainsRune(" \t\r\n:=;", c) }) {
		if dir := ExpandHome(home, strings.NewReplacer(`"`, "", "'", "").Replace(word)); filepath.IsAbs(dir) {
			path = append(path, filepath.Join(strings.TrimSuffix(dir, "/bin"), "bin"))
		}
	}
	return Programs(home, strings.Join(path, ":"))
}
