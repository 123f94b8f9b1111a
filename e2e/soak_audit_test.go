package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/testenv"
)

// soakUser has a repository of some files, and the product under a path of
// their own, by which their processes can be told from those of other tests.
func soakUser(t *testing.T) *testenv.User {
	u := testenv.NewUser(t)
	u.Sh(`mkdir ~/bin; ln "$1" ~/bin; echo ignored >> .gitignore; for n in $(seq 30); do echo $n > file$n; done`, testenv.Binary)
	u.Commit()
	return u
}

func dataOf(u *testenv.User, name ...string) string {
	return filepath.Join(u.Home, ".local/share/tyba-sidecar", filepath.Join(name...))
}

// worktreesOf lists the folders of the user's worktrees.
func worktreesOf(u *testenv.User) []string { return matches(u.Home + "/tyba-worktrees/*/*") }

func matches(pattern string) []string {
	paths, _ := filepath.Glob(pattern)
	return paths
}

func baseNames(paths []string) (names []string) {
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

// processes lists those that run the user's copy of the product, or work in their home.
func processes(u *testenv.User) (found []string) {
	for _, dir := range matches("/proc/[0-9]*") {
		argv, _ := os.ReadFile(dir + "/cmdline")
		if cwd, _ := os.Readlink(dir + "/cwd"); strings.Contains(cwd+string(argv), u.Home+"/") {
			found = append(found, fmt.Sprintf("%.200q", argv))
		}
	}
	return found
}

// audit fails unless, once the next command and its chores have ended, all that
// is left belongs to a session and the repository is sound.
func audit(u *testenv.User) {
	u.T.Helper()
	for range 2 { // a git that outlived its caller holds the step until it ends
		u.Sh("tyba-sidecar list")
		for deadline := time.Now().Add(3 * testenv.Patience); len(processes(u)) > 0; time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				u.T.Fatalf("stray processes: %s", processes(u))
			}
		}
	}
	want := belongings(u)
	for kind, got := range map[string][]string{
		"names":     baseNames(matches(dataOf(u, "repos/*/names/*"))),
		"ports":     baseNames(matches(dataOf(u, "ports/*"))),
		"folders":   baseNames(matches(dataOf(u, "sessions/*"))),
		"worktrees": baseNames(worktreesOf(u)),
		"git dirs":  baseNames(matches(u.Repo + "/.git/worktrees/*")),
		"branches":  strings.Fields(u.Sh(`git for-each-ref --format='%(refname:lstrip=2)' refs/heads/tyba`)),
		"steps":     matches(dataOf(u, "repos/*/pending/*")),
		"scratch":   slices.Concat(matches(dataOf(u, "sessions/*/merge*")), matches(dataOf(u, "sessions/*/spare")), matches(u.Repo+"/.git/tyba-*")),
		"locks":     strings.Fields(u.Sh(`find .git ~/.local/share/tyba-sidecar/sessions/*/git -name '*.lock' -o -name packed-refs.new || true`)),
	} {
		slices.Sort(got)
		slices.Sort(want[kind])
		if !slices.Equal(got, want[kind]) {
			u.T.Errorf("%s:\n got %s\nwant %s", kind, got, want[kind])
		}
	}
	for _, pin := range strings.Fields(u.Sh(`git for-each-ref --format='%(refname:lstrip=2)' refs/tyba`)) {
		if id, _, _ := strings.Cut(pin, "/"); !slices.Contains(want["folders"], id) {
			u.T.Errorf("stray ref refs/tyba/%s", pin)
		}
	}
	u.Sh("git fsck --strict --no-dangling; git gc -q --prune=now; git fsck --no-dangling")
}

// belongings are what the records account for, by kind.
func belongings(u *testenv.User) map[string][]string {
	owned := map[string][]string{}
	own := func(kind, name string) { owned[kind] = append(owned[kind], name) }
	for _, file := range matches(dataOf(u, "repos/*/records/s*")) {
		var record session.Record
		if err := store.Read(file, &record); err != nil {
			u.T.Fatal(err)
		}
		own("folders", record.ID)
		switch record.Phase {
		case session.Ready:
			own("names", record.Name)
			own("branches", record.Branch)
			fallthrough
		case session.Ahead:
			own("ports", strconv.Itoa(record.Port))
			own("worktrees", filepath.Base(record.Path))
			own("git dirs", filepath.Base(record.Path))
		case session.Removed:
		default:
			u.T.Errorf("%s is still in the phase %s", record.Name, record.Phase)
		}
	}
	return owned
}
