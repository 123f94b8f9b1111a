package sandbox

import (
	"bytes"
	"path/filepath"
	"slices"
	"strconv"

	"tyba-sidecar/internal/core/data/store"
)

// cachesInHome pairs each place in HOME where a tool keeps its downloads with a
// folder of the repository's cache.
var cachesInHome = [][2]string{
	{".npm", "npm"},
	{".yarn/berry", "yarn-berry"},
	{".bun/install/cache", "bun"},
	{"go/pkg", "go-pkg"},
	{".cargo/registry", "cargo-registry"},
	{".cargo/git", "cargo-git"},
	{".m2/repository", "maven"},
	{".gradle/caches", "gradle"},
	{".gradle/wrapper", "gradle-wrapper"},
	{".nuget/packages", "nuget"},
}

// cachesInDotCache are linked one by one where ~/.cache itself cannot be.
var cachesInDotCache = []string{"go-build", "pip", "uv", "pypoetry", "yarn", "pnpm", "node", "node-gyp", "deno", "composer"}

// withCaches returns the user's grant, and what leads tools to the repository's
// cache. These are links and not mounts: they cost nothing, and a command that
// swaps a folder of the cache for a link gains nothing by it.
func (p *Policy) withCaches(v *view, pnpmSettings string) Grant {
	home, cache := p.layout.Home, p.layout.Cache
	var links []Link
	link := func(path, folder string) {
		links = append(links, Link{Path: filepath.Join(home, path), Target: filepath.Join(cache, folder), Folder: true})
	}
	if v.crowded(v.locate(filepath.Join(home, ".cache"))) {
		names, _ := store.Names(cache)
		for _, name := range slices.Concat(names, cachesInDotCache) {
			link(".cache/"+name, name)
		}
	} else {
		link(".cache", "")
	}
	for _, pair := range cachesInHome {
		link(pair[0], pair[1])
	}

	// Unless told where its store is, pnpm makes one in the worktree when it
	// cannot hard-link from HOME. Version 11 reads the second file.
	pnpm, pnpmStore := filepath.Join(home, pnpmSettings), strconv.Quote(filepath.Join(cache, "pnpm-store"))
	files := slices.Clone(p.layout.Grant.Files)
	files = withSetting(files, filepath.Join(pnpm, "rc"), "store-dir", "="+pnpmStore)
	files = withSetting(files, filepath.Join(pnpm, "config.yaml"), "storeDir", ": "+pnpmStore)
	return Grant{Links: append(links, p.layout.Grant.Links...), Files: files}
}

// withSetting sets a key in the line-based file at path, keeping its other lines.
func withSetting(files []File, path, key, value string) []File {
	i := slices.IndexFunc(files, func(file File) bool { return file.Path == path })
	if i < 0 {
		i, files = len(files), append(files, File{Path: path})
	}
	var content []byte
	for line := range bytes.Lines(files[i].Content) {
		if !bytes.HasPrefix(line, []byte(key)) {
			content = append(content, line...)
		}
	}
	files[i].Content = append(content, "\n"+key+value+"\n"...)
	return files
}
