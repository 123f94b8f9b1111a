package env

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const systemPath = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

// LookPath finds a program as a shell would with that PATH, except that it
// never looks in the current folder.
func LookPath(name, path string) (string, bool) {
	var candidates []string
	switch {
	case filepath.IsAbs(name):
		candidates = []string{name}
	case !strings.Contains(name, "/"):
		for _, dir := range AbsoluteDirs(path) {
			candidates = append(candidates, filepath.Join(dir, name))
		}
	}
	for _, file := range candidates {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && unix.Access(file, unix.X_OK) == nil {
			return file, true
		}
	}
	return "", false
}

// AbsoluteDirs lists the absolute entries of a PATH, each once.
func AbsoluteDirs(path string) (dirs []string) {
	for _, dir := range filepath.SplitList(path) {
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
