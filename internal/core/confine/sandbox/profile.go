package sandbox

import (
	"cmp"
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/data/store"
)

var (
	//go:embed seatbelt/base.sb
	baseProfile string
	//go:embed seatbelt/network.sb
	networkProfile string
)

// profile is a Seatbelt profile, in which the last rule that matches decides,
// and one that names an operation outranks one with a wildcard.
// Paths are passed as parameters, so that none can be read as a rule.
type profile struct {
	text  strings.Builder
	paths []string
}

// add appends a rule. Each %s in it stands for one of paths.
func (f *profile) add(format string, paths ...string) {
	params := make([]any, len(paths))
	for i, path := range paths {
		if !slices.Contains(f.paths, path) {
			f.paths = append(f.paths, path)
		}
		params[i] = fmt.Sprintf(`(param "P%d")`, slices.Index(f.paths, path))
	}
	fmt.Fprintf(&f.text, format+"\n", params...)
}

func (f *profile) argv() []string {
	argv := []string{sandboxExec, "-p", f.text.String()}
	for i, path := range f.paths {
		argv = append(argv, fmt.Sprintf("-DP%d=%s", i, path))
	}
	return append(argv, "--")
}

// profile is for a launch if online, and otherwise for the sidecar's own reading.
func (p *Policy) profile(v *view, online bool) *profile {
	f := &profile{}
	f.text.WriteString(baseProfile)
	if online {
		f.text.WriteString(networkProfile)
		for _, socket := range tmpSockets() {
			f.add(`(allow network-outbound (remote unix-socket (literal %s)))`, store.Real(socket))
		}
	}

	if strings.HasPrefix(p.terminal, "/dev/ttys") {
		f.add(`(allow file-read* file-write* (literal %s))`, p.terminal)
	}

	// There are no mounts, so each rule applies where its source really is.
	var rules []rule
	for _, r := range v.rules {
		rules = append(rules, rule{path: cmp.Or(r.source, r.path), access: r.access})
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Or(byPath(a, b), cmp.Compare(a.access, b.access)) })
	for _, r := range rules {
		f.addRule(r, online)
		// As with a mount point, nothing may carry a path out from under its
		// rule, or put a link in its place for the next launch to follow.
		for dir := r.path; dir != "/"; dir = filepath.Dir(dir) {
			if covering(rules, dir).access == write {
				f.add(`(deny file-write-unlink (literal %s))`, dir)
			}
		}
	}
	// Some tools list each folder above them, looking for a project's root.
	f.add(`(allow file-read-data (path-ancestors %s))`, store.Real(p.layout.Worktree))
	return f
}

func (f *profile) addRule(r rule, online bool) {
	verdict := "allow"
	switch r.access {
	case scratch, hidden:
		verdict = "deny"
		f.add(`(deny file-read* file-write* file-link (subpath %s))`, r.path)
	case write:
		f.add(`(allow file-read* file-write* file-link (subpath %s))`, r.path)
	default:
		f.add(`(allow file-read* (subpath %s))`, r.path)
		f.add(`(deny file-write* file-link (subpath %s))`, r.path)
	}
	if online {
		f.add(`(`+verdict+` network-outbound (remote unix-socket (subpath %s)))`, r.path)
		if r.access == write {
			f.add(`(allow network-bind network-inbound (local unix-socket (subpath %s)))`, r.path)
		}
	}
}
