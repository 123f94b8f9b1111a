package sandbox

import (
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is where Linux, too, gives up on a path.
const maxLinks = 40

// route is where a path leads, and the symbolic links on the way.
type route struct {
	end   string
	links []Link
}

// follow resolves an absolute path, as readlink describes each step of it.
// The route of a loop has no end.
func follow(path string, readlink func(string) string) route {
	r := route{end: "/"}
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(r.end, name)
		target := readlink(next)
		if target == "" {
			r.end = next
			continue
		}
		r.links = append(r.links, Link{Path: next, Target: target})
		if len(r.links) > maxLinks {
			return route{}
		}
		rest = target + "/" + rest
		if filepath.IsAbs(target) {
			r.end = "/"
		}
	}
	return r
}

// machine remembers what each path is, since most share their first steps.
type machine map[string]entry

type entry struct {
	exists, folder bool
	target         string // of a link
}

func (m machine) at(path string) entry {
	e, known := m[path]
	if !known {
		if info, err := os.Lstat(path); err == nil {
			e = entry{exists: true, folder: info.IsDir()}
			if info.Mode().Type() == os.ModeSymlink {
				e.target, _ = os.Readlink(path)
			}
		}
		m[path] = e
	}
	return e
}

func (m machine) follow(path string) route {
	return follow(path, func(step string) string { return m.at(step).target })
}
