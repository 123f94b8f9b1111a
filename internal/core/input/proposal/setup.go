package proposal

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// This file writes the scripts of a project that has none for another tool.

var (
	misePins = []string{
		"mise.toml", ".mise.toml", ".config/mise.toml", ".config/mise/config.toml", "mise/config.toml", ".tool-versions",
	}
	// otherPins are read by whichever version manager the user has, if any.
	otherPins = []string{".nvmrc", ".node-version", ".python-version", ".ruby-version", "rust-toolchain.toml", "rust-toolchain"}
)

const miseInstall = `if command -v mise >/dev/null; then
  mise trust --quiet
  mise install
  eval "$(mise env --shell bash)"
fi`

func (d *draft) writeSetup(installs []install) {
	d.setup.keepGoing = false
	if copies := d.copyEnvFiles(); copies != "" {
		d.setup.add("# Git ignores these, so a new worktree lacks them.", copies)
	}
	if d.tracks(".gitmodules") {
		d.madeFrom(".gitmodules")
		d.setup.add("git submodule update --init --recursive")
	}
	d.installPinnedTools()
	var lines []string
	for i, install := range installs {
		commands := inFolder(install.dir, install.commands)
		if i >= mostInstalls {
			lines = append(lines, comment(strings.Join(commands, "\n")))
			d.note("only the first %d of %d installs are on; the others are in comments", mostInstalls, len(installs))
			continue
		}
		lines = append(lines, commands...)
		d.madeFrom(path.Join(install.dir, install.file))
		if program, _, _ := strings.Cut(install.program, " "); !d.Installed(program) && !d.pinsWithMise() {
			d.note("%s is not on your PATH, and setup needs it for %s", program, path.Join(install.dir, install.file))
		}
	}
	d.setup.add(lines...)
	d.notePassedOver()
}

func (d *draft) pinsWithMise() bool {
	return slices.ContainsFunc(misePins, d.tracks) && d.Installed("mise")
}

func (d *draft) installPinnedTools() {
	for _, pin := range slices.Concat(misePins, otherPins) {
		if d.tracks(pin) {
			d.inputs = append(d.inputs, pin)
		}
	}
	if i := slices.IndexFunc(misePins, d.tracks); i >= 0 {
		d.madeFrom(misePins[i])
		d.setup.add("# The versions that "+misePins[i]+" pins.", miseInstall)
		if strings.Contains(d.text(misePins[i]), "[hooks") {
			d.mayHaveSideEffect("the hooks of " + misePins[i])
		}
		return
	}
	for _, pin := range []string{".nvmrc", ".node-version"} {
		if version := strings.Fields(d.text(pin)); d.tracks(pin) && len(version) > 0 {
			d.note("%s asks for Node %.40s; setup uses the node that your login shell finds", pin, version[0])
		}
	}
}

// notePassedOver names the files from which the user may have expected a step.
func (d *draft) notePassedOver() {
	for _, file := range unknownEcosystems {
		if d.tracks(file) {
			d.note("no step is known for %s; add its install to the script yourself", file)
		}
	}
	for _, ecosystem := range ecosystems {
		for _, file := range ecosystem.files {
			if d.exists(file) && !d.tracks(file) {
				d.note("git does not track %s, so sessions will not have it", file)
			}
		}
	}
}

// envFiles are the ignored files that hold variables.
func (d *draft) envFiles() (files []string) {
	const most = 40
	backups := []string{".bak", ".backup", ".old", ".orig", ".swp", ".tmp"}
	for _, file := range d.Ignored {
		name := path.Base(file)
		isEnv := strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env") || name == ".dev.vars"
		isBackup := strings.HasSuffix(name, "~") || slices.Contains(backups, path.Ext(name))
		if isEnv && !isBackup && !strings.HasSuffix(file, "/") {
			files = append(files, file)
		}
	}
	if len(files) > most {
		d.note("only the first %d of %d .env files are copied; .worktreeinclude can name the others", most, len(files))
	}
	return files[:min(most, len(files))]
}

// copyEnvFiles is the step that copies them. It tests for each, since the script
// is committed, and a teammate may lack one.
func (d *draft) copyEnvFiles() string {
	files := d.envFiles()
	var words, folders []string
	for _, file := range files {
		words = append(words, word(file))
		if !d.tracksFolder(path.Dir(file)) {
			folders = appendNew(folders, word(path.Dir(file)))
		}
	}
	step := ""
	if len(folders) > 0 {
		step = "mkdir -p " + strings.Join(folders, " ") + "\n"
	}
	const copyOne = `if [ -f "$REPO_DIR/%[1]s" ]; then cp "$REPO_DIR/%[1]s" %[2]s; fi`
	switch {
	case len(files) == 0:
		return ""
	case len(files) == 1 && words[0] == files[0]:
		return step + fmt.Sprintf(copyOne, files[0], files[0])
	}
	return step + "for file in " + strings.Join(words, " ") + "; do\n  " + fmt.Sprintf(copyOne, "$file", `"$file"`) + "\ndone"
}

// writeRun starts the first development server that the project offers.
func (d *draft) writeRun(installs []install) {
	if d.tracks("bin/dev") {
		d.madeFrom("bin/dev")
		d.run.add("exec bin/dev")
		return
	}
	for _, install := range installs {
		command, source := d.devServer(install)
		if command == "" {
			continue
		}
		d.madeFrom(source)
		if install.dir != "." {
			d.run.add("cd "+word(install.dir), "exec "+command)
		} else {
			d.run.add("exec " + command)
		}
		return
	}
}

func (d *draft) devServer(install install) (command, source string) {
	in := func(name string) string { return path.Join(install.dir, name) }
	var project nodePackage
	switch {
	case install.isNode() && d.decode(in("package.json"), &project):
		for _, name := range []string{"dev", "start:dev", "develop", "serve", "start"} {
			if project.script(name) != "" {
				return install.program + " run " + name, in("package.json")
			}
		}
	case install.program == "bundle" && d.tracks(in("bin/rails")):
		return "bin/rails server", in("bin/rails")
	case install.program == "composer" && d.tracks(in("artisan")):
		return "php artisan serve", in("artisan")
	case slices.Contains([]string{"uv", "poetry", "pipenv", "python3"}, install.program) && d.tracks(in("manage.py")):
		return ".venv/bin/python manage.py runserver", in("manage.py")
	}
	return "", ""
}
