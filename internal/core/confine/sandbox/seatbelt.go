package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/confine/process"
	"tyba-sidecar/internal/core/data/store"
)

// Only the system's own is trusted, so it is not looked up on PATH.
const sandboxExec = "/usr/bin/sandbox-exec"

// macSystem is what of the machine every command can read. /System is not
// named whole, because /System/Volumes/Data is a second way to the user's files.
var macSystem = []string{
	"/usr", "/bin", "/sbin", "/etc", "/opt", "/Library", "/Applications", "/nix/store", "/nix/var/nix/profiles",
	"/System/Library", "/System/Applications", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/System/iOSSupport",
	"/var/db/timezone", "/var/db/dyld", "/var/db/mds", "/var/db/xcode_select_link", "/var/select", "/etc/resolv.conf",
}

func (p *Policy) seatbeltView() *view {
	system := append(readable(macSystem...), readable(process.Self())...)
	return p.newView(append(system,
		rule{path: "/Library/Keychains", access: hidden},
		rule{path: p.tmp(), access: write},
		rule{path: p.privateHome(), access: write}))
}

func (p *Policy) privateHome() string { return filepath.Join(p.layout.Private, "home") }

// seatbeltEnclosure stands in for mounts with a private HOME, in which each
// thing that a rule places under the real one is a link.
func (p *Policy) seatbeltEnclosure() (within process.Enclosure, env []string, err error) {
	if err := errors.Join(store.MakeDir(p.privateHome()), p.linkTmp()); err != nil {
		return within, nil, err
	}
	v, l := p.seatbeltView(), p.layout
	inHome := func(path string) string {
		if store.Within(l.Home, path) && !store.Within(l.Data, path) {
			return filepath.Join(p.privateHome(), strings.TrimPrefix(path, l.Home))
		}
		return path
	}
	grant := p.withCaches(v, "Library/Preferences/pnpm")
	grant.Links = append(grant.Links, Link{Path: filepath.Join(l.Home, "Library/Caches"), Target: l.Cache})
	links, files := v.furnishings(grant)

	within.Links = p.mountLinks(v, inHome)
	for _, link := range links {
		if !v.shows(link.Target) {
			link.Target = inHome(link.Target)
		}
		link.Path = inHome(link.Path)
		within.Links = append(within.Links, link)
	}
	for _, file := range files {
		within.Files = append(within.Files, File{Path: inHome(file.Path), Content: file.Content})
	}
	within.Argv = append(p.profile(v, true).argv(), SelfInside())
	return within, p.seatbeltEnv(), p.dropOldCopies(within.Files)
}

// dropOldCopies deletes the files that the last launch put in the private HOME
// and this one does not, such as the tokens of a grant that was withdrawn.
func (p *Policy) dropOldCopies(files []File) error {
	home, err := os.OpenRoot(p.privateHome())
	if err != nil {
		return err
	}
	defer home.Close()
	var before, now []string
	for _, file := range files {
		if name, ok := strings.CutPrefix(file.Path, p.privateHome()+"/"); ok {
			now = append(now, name)
		}
	}
	record := filepath.Join(p.layout.Private, "copies.json")
	_ = store.Read(record, &before) // the first launch has none
	for _, name := range before {
		if !slices.Contains(now, name) {
			_ = home.Remove(name) // a command may have moved it
		}
	}
	return store.Write(record, now)
}

// mountLinks returns a link for each granted mount under HOME, parents first.
// Beneath a link to one of the user's own folders, nothing more is made.
func (p *Policy) mountLinks(v *view, inHome func(string) string) (links []Link) {
	mounts := slices.SortedStableFunc(slices.Values(p.layout.Grant.Mounts), func(a, b Mount) int { return strings.Compare(a.Path, b.Path) })
	var closed []string
	for _, mount := range mounts {
		path, at := inHome(mount.Path), v.locate(mount.Path)
		r := covering(v.rules, at)
		if path == mount.Path || path == p.privateHome() || r.source == "" || !v.machine.at(r.behind(at)).exists ||
			slices.ContainsFunc(closed, func(dir string) bool { return store.Within(dir, path) }) {
			continue
		}
		links = append(links, Link{Path: path, Target: r.behind(at)})
		if r.access != write || !store.Within(v.data, r.source) {
			closed = append(closed, path)
		}
	}
	return links
}

func (p *Policy) seatbeltOffline() ([]string, error) {
	argv := p.profile(p.seatbeltView(), false).argv()
	// Git passes over a ~/.gitconfig that is missing, but dies of one that is denied.
	return slices.Concat(argv, []string{"/usr/bin/env", "GIT_CONFIG_GLOBAL=/dev/null"}, tmpEnv(p.tmp())), nil
}
