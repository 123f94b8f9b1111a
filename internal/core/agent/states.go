package agent

import (
	_ "embed"
	"errors"
	"net/url"
	"path/filepath"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/store"
)

//go:embed opencode-status.js
var opencodePlugin []byte

// HandedOver is the folder, within an agent's StateDir, through which the user hands it single files.
func HandedOver(stateDir string) string { return filepath.Join(stateDir, "handed") }

// prepareSteering readies an interactive agent to be told things, and to tell its state.
func (p Profile) prepareSteering(r Request, plan *Plan) error {
	if r.Headless {
		return nil
	}
	if handed := HandedOver(r.StateDir); store.Exists(handed) {
		plan.Grant.Mounts = append(plan.Grant.Mounts, sandbox.Mount{Path: handed})
	}
	return p.reportStates(r, plan)
}

// reportStates gives opencode, which says nothing by itself, a plugin that reports its state.
func (p Profile) reportStates(r Request, plan *Plan) error {
	if p.builtin != &opencode {
		return nil
	}
	const variable = "OPENCODE_CONFIG_CONTENT"
	config := object{}
	if own := r.Login[variable]; own != "" {
		var err error
		if config, err = parseObject(withoutComments([]byte(own))); err != nil {
			plan.notice("opencode cannot report its state, because %s is not a JSON object", variable)
			return nil
		}
	}
	path := filepath.Join(r.StateDir, "status.js")
	plugins, _ := config["plugin"].([]any)
	config["plugin"] = append(plugins, (&url.URL{Scheme: "file", Path: path}).String())
	plan.Env[variable] = string(config.encode())
	plan.Grant.Mounts = append(plan.Grant.Mounts, sandbox.Mount{Path: path})
	return errors.Join(store.WriteFile(path, opencodePlugin), skipPluginLibrary(r))
}

// skipPluginLibrary keeps opencode from waiting for a download. With any plugin,
// it starts only once its library for plugins counts as installed, and ours needs none.
func skipPluginLibrary(r Request) error {
	folders := opencode.folders(r)
	config := folders[len(folders)-1]
	if !r.Sandboxed || store.Exists(filepath.Join(config.user, "node_modules")) {
		return nil
	}
	for _, own := range []string{"package.json", "plugin", "plugins", "tool", "tools"} {
		if store.Exists(filepath.Join(config.user, own)) {
			return nil // The user's own code may need the library.
		}
	}
	root, err := config.open(r)
	if err != nil {
		return err
	}
	defer root.Close()
	const lock = `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`
	return errors.Join(root.MkdirAll("node_modules", 0o700), store.Replace(root, "package-lock.json", []byte(lock), 0o600))
}
