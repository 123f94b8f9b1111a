package sandbox

import "tyba-sidecar/internal/core/confine/process"

// Grant is one addition to what a sandbox holds. Every Path is absolute and
// names the place as a program inside expects it, under the user's real HOME.
type Grant struct {
	Mounts []Mount
	Files  []File
	Links  []Link
}

// Mount shows a file, folder or socket of the machine inside the sandbox. One
// whose source is missing is left out.
type Mount struct {
	Path     string
	Source   string // empty means Path
	Writable bool
}

// File is a copy that the command may change without touching the user's own.
type File = process.File

// Link is a symbolic link that exists only inside.
type Link = process.Link

// Add merges another grant into g.
func (g *Grant) Add(other Grant) {
	g.Mounts = append(g.Mounts, other.Mounts...)
	g.Files = append(g.Files, other.Files...)
	g.Links = append(g.Links, other.Links...)
}
