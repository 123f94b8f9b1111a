package env

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/data/store"
)

const (
	deepestPackage = 5      // folders below the top of the worktree
	mostSearched   = 20_000 // folders
	mostWatched    = 200    // folders, each of which costs a launch one stat
	mostFiles      = 256
)

// installed lists the folders that hold what was installed or built, and not the project's own packages.
var installed = []string{"node_modules", "vendor", "venv", "target", "dist", "build", "__pycache__", "Pods"}

// manifests lists the files that make a folder a package.
var manifests = []string{"package.json", "composer.json", "go.mod", "Cargo.toml", "Gemfile", "pyproject.toml"}

// search is the cached result of looking through a worktree.
type search struct {
	Files []string `json:"files"`
	// Folders holds what mattered in each folder that is watched for a change.
	Folders map[string][]string `json:"folders"`
	Stamp   store.Stamp         `json:"stamp"`
}

// VariableFiles lists the files in a worktree that can give a variable a value,
// nearest first. A whole search is too slow for a launch, so cacheFile keeps its
// result for as long as the packages and the uppermost folders look the same.
func VariableFiles(worktree, cacheFile string) ([]string, error) {
	var last search
	known := store.Read(cacheFile, &last) == nil
	if known && last.Stamp.Fresh() {
		return last.Files, nil
	}
	if !known || !last.confirm(worktree) {
		last = searchWorktree(worktree)
	}
	return last.Files, store.Write(cacheFile, last)
}

// confirm renews the stamp if the folders that changed did so in no way that matters.
func (s *search) confirm(worktree string) bool {
	renewed := store.Stamp{}
	for folder, before := range s.Folders {
		path := filepath.Join(worktree, folder)
		renewed[path] = store.NewStamp(path)[path]
		unchanged := store.Stamp{path: s.Stamp[path]}.Fresh()
		if !unchanged && !slices.Equal(notableIn(path), before) {
			return false
		}
	}
	s.Stamp = renewed
	return true
}

func searchWorktree(worktree string) search {
	result := search{Folders: map[string][]string{}, Stamp: store.Stamp{}}
	notable, looks := map[string][]string{}, store.Stamp{}
	var packages []string
	queue := []string{"."}
	for i := 0; i < len(queue) && i < mostSearched; i++ {
		folder := queue[i]
		path := filepath.Join(worktree, folder)
		looks[path] = store.NewStamp(path)[path]
		notable[folder] = notableIn(path)
		for _, name := range notable[folder] {
			if strings.HasSuffix(name, "/") {
				if strings.Count(folder, "/")+1 < deepestPackage {
					queue = append(queue, filepath.Join(folder, name))
				}
				continue
			}
			packages = append(packages, folder)
			if setsVariables(name) && len(result.Files) < mostFiles {
				result.Files = append(result.Files, filepath.Join(folder, name))
			}
		}
	}
	uppermost := queue[:min(len(queue), mostWatched/4)]
	for _, folder := range slices.Concat(uppermost, packages) {
		for _, watched := result.Folders[folder]; !watched && len(result.Folders) < mostWatched; {
			path := filepath.Join(worktree, folder)
			result.Folders[folder], result.Stamp[path] = notable[folder], looks[path]
			folder = filepath.Dir(folder)
			_, watched = result.Folders[folder]
		}
	}
	return result
}

// notableIn lists a folder's manifests and files of variables, and with a final
// slash the folders to look through.
func notableIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // What cannot be listed holds nothing that a loader finds.
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case !entry.IsDir() && (setsVariables(name) || slices.Contains(manifests, name)):
			names = append(names, name)
		case entry.IsDir() && !strings.HasPrefix(name, ".") && !slices.Contains(installed, name):
			names = append(names, name+"/")
		}
	}
	return names
}
