package sandbox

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

// File is written from inside the sandbox before its command starts, so it is
// a copy that the command may change without touching the user's own.
type File struct {
	Path    string
	Content []byte
}

// Link is a symbolic link, made from inside the sandbox likewise.
type Link struct {
	Path   string
	Target string
	Folder bool // create Target as a folder if it is missing
}

// Add merges another grant into g.
func (g *Grant) Add(other Grant) {
	g.Mounts = append(g.Mounts, other.Mounts...)
	g.Files = append(g.Files, other.Files...)
	g.Links = append(g.Links, other.Links...)
}
