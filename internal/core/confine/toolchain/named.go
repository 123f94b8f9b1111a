package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/store"
)

var (
	scriptEndings = []string{".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".sh", ".php", ".pl", ".jar"}
	// packageMarks tell the top of a program that is made of many files.
	packageMarks = []string{"package.json", "pyproject.toml", "requirements.txt", "deno.json", "Gemfile"}
)

// Named shows the programs among the paths that the user's own settings name:
// executables, scripts, and the packages that those belong to. A folder of data
// or a key stays hidden, since the agent could read it as well as the program.
func Named(home string, paths []string) sandbox.Grant {
	v := newView(home)
	for _, path := range paths {
		info, err := os.Stat(v.resolve(path))
		switch {
		case err != nil || v.shown(path):
		case info.IsDir():
			v.showPackage(path)
		case IsProgram(v.resolve(path)):
			v.showPrograms([]string{path})
			v.showAround(v.resolve(path))
			v.show(path)
		}
	}
	return sandbox.Grant{Mounts: v.mounts}
}

// IsProgram reports whether path is an executable file or a script.
func IsProgram(path string) bool {
	info, err := os.Stat(path)
	isScript := slices.Contains(scriptEndings, filepath.Ext(path))
	return err == nil && info.Mode().IsRegular() && (isScript || info.Mode()&0o111 != 0)
}

// showAround shows the package that holds a script.
func (v *view) showAround(script string) {
	if project, _, inModules := strings.Cut(script, "/node_modules/"); inModules {
		v.show(project + "/node_modules")
		return
	}
	for dir := filepath.Dir(script); !v.tooMuch(dir) && dir != "/"; dir = filepath.Dir(dir) {
		if v.showPackage(dir) {
			return
		}
	}
}

// showPackage shows a folder if it is a package, less its hidden files, which are where secrets are kept.
func (v *view) showPackage(dir string) bool {
	has := func(name string) bool { return store.Exists(filepath.Join(dir, name)) }
	if v.tooMuch(dir) || !slices.ContainsFunc(packageMarks, has) {
		return false
	}
	entries, _ := os.ReadDir(dir) // What cannot be listed cannot be loaded.
	for _, entry := range entries {
		// A link here may be the text of a repository that the user cloned.
		if name := entry.Name(); entry.Type() != os.ModeSymlink && (name[0] != '.' || name == ".venv") {
			v.show(filepath.Join(dir, name))
		}
	}
	return true
}
