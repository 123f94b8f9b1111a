package proposal

import (
	"path"
	"slices"
	"strings"
)

// nodePackage is what matters of a package.json.
type nodePackage struct {
	PackageManager string
	Scripts        map[string]any // Some hold a list, as a comment.
	Workspaces     any
}

func (p nodePackage) script(name string) string {
	command, _ := p.Scripts[name].(string)
	return command
}

var nodeLockFiles = map[string][]string{
	"npm":  {"package-lock.json", "npm-shrinkwrap.json"},
	"pnpm": {"pnpm-lock.yaml"},
	"yarn": {"yarn.lock"},
	"bun":  {"bun.lock", "bun.lockb"},
}

func planNode(d *draft, dir, file string) install {
	manifest := path.Join(dir, "package.json")
	if !d.tracks(manifest) || dir != "." && file == "package.json" && d.tracks("package.json") {
		return install{} // With no lock file of its own, it is a part of the package above.
	}
	var project nodePackage
	d.decode(manifest, &project) // If it is broken, the lock file still says enough.
	manager, version, _ := strings.Cut(project.PackageManager, "@")
	pinned := nodeLockFiles[manager] != nil
	if !pinned {
		manager = managerOf(file)
	}
	planned := install{program: manager, file: "package.json", inputs: []string{manifest}}
	for _, lock := range nodeLockFiles[manager] {
		if d.tracks(path.Join(dir, lock)) {
			planned.file = lock
		}
	}
	planned.coversBelow = project.Workspaces != nil || d.tracks(path.Join(dir, "pnpm-workspace.yaml"))
	if pinned && (manager == "pnpm" || manager == "yarn") && !d.Installed(manager) && d.Installed("corepack") {
		planned.program = "corepack " + manager
	}
	modernYarn := pinned && !strings.HasPrefix(version, "1.") || d.tracks(path.Join(dir, ".yarnrc.yml"))
	arguments := "install --frozen-lockfile"
	switch locked := planned.file != "package.json"; {
	case manager == "npm" && locked:
		arguments = "ci"
	case manager == "npm":
		arguments = "install --no-package-lock" // A new lock file would count as uncommitted work.
	case !locked:
		arguments = "install"
	case manager == "yarn" && modernYarn:
		arguments = "install --immutable"
	}
	planned.commands = []string{planned.program + " " + arguments}
	return planned
}

func managerOf(lockFile string) string {
	for manager, files := range nodeLockFiles {
		if slices.Contains(files, lockFile) {
			return manager
		}
	}
	return "npm"
}

func (i install) isNode() bool {
	return nodeLockFiles[strings.TrimPrefix(i.program, "corepack ")] != nil
}
