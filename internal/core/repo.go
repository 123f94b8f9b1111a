// Package core is the use cases of the product, and all of its policy. It never
// prompts or prints: it returns typed results and errors.
package core

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/input/consent"
	"tyba-sidecar/internal/core/input/env"
	"tyba-sidecar/internal/core/vcs/git"
)

// Repo is a repository, as seen from one checkout. It remembers settings that
// it has read, so open one for each request.
type Repo struct {
	*machine
	repo      git.Repository
	sessions  session.Store
	approvals consent.Approvals
	gitConfig func() (git.Config, error)
}

// Open finds the repository that holds dir. From a session's worktree that is
// the checkout which the session came from: the worktree's content has no say.
func Open(dir string) (*Repo, error) {
	m, err := locate()
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	dir = store.Real(dir)
	if record, ok := m.owner(dir); ok {
		return m.open(record.Repo), nil
	}
	if info, err := os.Stat(dir); err != nil {
		return nil, fault.New(fault.NotRepository, "there is no folder %s", dir).WithHint("name a folder of a git repository")
	} else if !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	repo, err := m.discover(dir)
	if err != nil {
		return nil, err
	}
	return m.open(repo), nil
}

// discover asks git once for each checkout, and after that only checks that
// the checkout still leads to the same git directory.
func (m *machine) discover(dir string) (repo git.Repository, err error) {
	top, _ := git.Nearest(dir)
	cache := m.data("checkouts", fmt.Sprintf("%.12x.json", sha256.Sum256([]byte(top))))
	if store.Read(cache, &repo) == nil && repo.Checkout == top && (repo.Bare() || git.Linked(top) == repo.GitDir) {
		return repo, nil
	}
	if repo, err = git.Discover(context.Background(), dir); err == nil && repo.Checkout == top {
		_ = store.Write(cache, repo) // only a cache
	}
	return repo, err
}

func (m *machine) open(repo git.Repository) *Repo {
	r := &Repo{machine: m, repo: repo, sessions: m.store(repo.Key())}
	r.approvals.Dir = r.file("approvals")
	r.gitConfig = sync.OnceValues(func() (git.Config, error) {
		if _, err := os.Stat(repo.Checkout); errors.Is(err, fs.ErrNotExist) {
			return nil, nil // sessions of a repository that is gone can still be removed
		}
		return repo.Git().CachedConfig(context.Background(), repo, r.file("gitconfig", filepath.Base(repo.GitDir)+".json"))
	})
	return r
}

// file names a place in the repository's part of the data folder.
func (r *Repo) file(name ...string) string {
	return filepath.Join(append([]string{r.sessions.Dir}, name...)...)
}

// Path is the checkout.
func (r *Repo) Path() string { return r.repo.Checkout }

// Key is the same for all checkouts of one repository.
func (r *Repo) Key() string { return r.repo.Key() }

// filterPath is the PATH for a git that checks files out. It waits for the login
// shell only where a filter may need that. A relative entry, such as
// node_modules/.bin, would find the worktree's own git-lfs.
func (r *Repo) filterPath(config git.Config) string {
	path := os.Getenv("PATH")
	if slices.ContainsFunc(config.Filters(), func(name string) bool {
		_, found := env.LookPath("git-lfs", path)
		return name != "lfs" || !found
	}) {
		path = r.searchPath()
	}
	return strings.Join(slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return !filepath.IsAbs(dir) }), ":")
}
