package privategit

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// inherited is the file through which the private configuration has the real one.
const inherited = "config.inherited"

// config is the top file, which the agent's own `git config` changes. Git reads
// a repository's format from it alone, so refs here are plain files even beside
// a real reftable.
func (d Dir) config(out side) string {
	config := git.Entry{Key: "include.path", Value: inherited}.String() +
		"[core]\n\trepositoryformatversion = 1\n\tbare = false\n\tlogallrefupdates = true\n\tfsmonitor = false\n" +
		// A gc in the background would be killed with the sandbox, and leave its locks.
		"[gc]\n\tautodetach = false\n[maintenance]\n\tautodetach = false\n[extensions]\n"
	if len(out.head.Commit) == 64 {
		config += "\tobjectformat = sha256\n"
	}
	for _, name := range []string{"partialclone", "worktreeconfig"} {
		if value := d.Tree.Config.Get("extensions." + name); value != "" {
			config += fmt.Sprintf("\t%s = %s\n", name, git.Quote(value))
		}
	}
	return config
}

// inheritConfig includes the real configuration, and copies what the sandbox
// cannot read of it: the files that it includes from HOME and, for a stranger's
// code, all of it. Tree.Config holds no secrets.
func (d Dir) inheritConfig(w *writer) {
	repo := d.Tree.Repo
	var entries []git.Entry
	if !d.Tree.Untrusted {
		entries = append(entries, git.Entry{Key: "include.path", Value: filepath.Join(repo.CommonDir, "config")})
	}
	for _, entry := range d.Tree.Config {
		switch origin := filepath.Clean(entry.Origin); {
		case entry.Scope != "local" || entry.Include():
		case d.Tree.Untrusted || !store.Within(repo.CommonDir, origin) && !store.Within(repo.Checkout, origin):
			entries = append(entries, entry)
		default: // it overrides an earlier copy
			entries = slices.DeleteFunc(entries, func(copied git.Entry) bool { return copied.Key == entry.Key })
		}
	}
	var config strings.Builder
	for _, entry := range entries {
		config.WriteString(entry.String())
	}
	if w.read(inherited) != config.String() {
		w.write(inherited, config.String())
	}
}
