// Package spare keeps checked-out folders ready, so that a new worktree is a
// rename away. A spare is unknown to git, and is never the cause of an error:
// in any doubt there is none, and the caller checks out as usual.
package spare

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"tyba-sidecar/internal/core/git"
	"tyba-sidecar/internal/core/store"
	"tyba-sidecar/internal/core/worktree"
)

// MaxAge is how long a spare that nobody claims is kept.
const MaxAge = 7 * 24 * time.Hour

// minFree is the disk space that a spare must leave to the user.
const minFree = 2 << 30

// Pool is the spares of one repository.
type Pool struct {
	Dir    string
	Repo   git.Repository
	Config git.Config
	Path   string // the PATH on which content filters are found
}

// record is written last, so a folder without one is unfinished.
type record struct {
	Commit string `json:"commit"`
	Key    string `json:"key"`
}

// Spare is a folder that holds a work tree and its index.
type Spare string

// Tree is the checked-out folder.
func (s Spare) Tree() string { return filepath.Join(string(s), "tree") }

// Index is the index that describes it.
func (s Spare) Index() string { return filepath.Join(string(s), "index") }

func (s Spare) file() string { return filepath.Join(string(s), "spare.json") }

func (p Pool) git(s Spare) git.Git {
	return git.In(p.Repo.CommonDir, s.Tree()).Env("GIT_INDEX_FILE="+s.Index(), "PATH="+p.Path)
}

func list(dir string) (spares []Spare) {
	names, _ := store.Names(dir)
	for _, name := range names {
		spares = append(spares, Spare(filepath.Join(dir, name)))
	}
	return spares
}

// Obstacle says why this repository can have no spare, if that is so.
func (p Pool) Obstacle() string {
	for _, entry := range p.Config {
		if entry.Key == "core.sparsecheckout" && p.Config.Bool(entry.Key) {
			return "the checkout is sparse"
		} else if entry.Scope == "worktree" || strings.HasPrefix(entry.Key, "includeif.onbranch:") {
			return "git's configuration differs between worktrees or branches"
		}
	}
	return ""
}

// Key digests all that decides the bytes of a checkout, apart from the commit.
// The boot is part of it, because a power cut can empty files that are not yet
// on the disk.
func (p Pool) Key() string {
	hash := sha256.New()
	for _, entry := range p.Config {
		section, _, _ := strings.Cut(entry.Key, ".")
		if slices.Contains([]string{"core", "filter", "lfs", "index", "feature", "attr"}, section) {
			fmt.Fprintf(hash, "%s=%q\n", entry.Key, entry.Value)
		}
	}
	for _, file := range []string{
		filepath.Join(p.Repo.CommonDir, "info", "attributes"), git.UserFile("attributes"), "/etc/gitattributes",
		git.ExpandHome(p.Config.Get("core.attributesfile")),
	} {
		content, _ := os.ReadFile(file) // a missing one is empty to git too
		fmt.Fprintf(hash, "%q\n", content)
	}
	fmt.Fprintln(hash, bootID(), umask, os.Getenv("GIT_LFS_SKIP_SMUDGE"))
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// umask is read before any goroutine could create a file meanwhile.
var umask = func() int {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return mask
}()

// ChangesRules reports whether changed files alter how other files are checked out.
func ChangesRules(changes []git.File) bool {
	return slices.ContainsFunc(changes, func(file git.File) bool {
		name := strings.ToLower(path.Base(file.Path))
		return name == ".gitattributes" || name == ".lfsconfig"
	})
}

// Claim moves a spare to the folder claimed, which one process alone can do,
// and brings it to commit. After a failure the caller deletes that folder.
func (p Pool) Claim(ctx context.Context, claimed Spare, commit string) bool {
	for _, spare := range list(p.Dir) {
		var built record
		if store.Read(spare.file(), &built) != nil || p.Obstacle() != "" || built.Key != p.Key() {
			continue
		}
		changes, err := p.Repo.Common().Changes(ctx, built.Commit, commit)
		if err == nil && !ChangesRules(changes) && os.Rename(string(spare), string(claimed)) == nil {
			return worktree.Advance{From: built.Commit, To: commit, Changes: changes}.Apply(ctx, p.git(claimed), p.Config) == nil
		}
	}
	return false
}

// Fill leaves count spares that suit commit, and returns how many there are.
// The caller must be the only one to fill this pool.
func (p Pool) Fill(ctx context.Context, commit string, count int) (int, error) {
	ready := 0
	for _, spare := range list(p.Dir) {
		if ready < count && p.suits(ctx, spare, commit) {
			ready++
		} else if err := drop(spare); err != nil {
			return ready, err
		}
	}
	for ; ready < count; ready++ {
		if err := p.build(ctx, commit); err != nil {
			return ready, err
		}
	}
	return ready, nil
}

func (p Pool) suits(ctx context.Context, spare Spare, commit string) bool {
	const farBehind = 1000
	var built record
	if store.Read(spare.file(), &built) != nil || built.Key != p.Key() {
		return false
	}
	changes, err := p.Repo.Common().Changes(ctx, built.Commit, commit)
	return err == nil && !ChangesRules(changes) && len(changes) < farBehind && p.git(spare).Run(ctx, "diff-files", "--quiet") == nil
}

func (p Pool) build(ctx context.Context, commit string) (err error) {
	if err := errors.Join(store.MakeDir(p.Dir), HasRoom(p.Dir)); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(p.Dir, "")
	if err != nil {
		return err
	}
	spare, key := Spare(dir), p.Key()
	defer func() {
		if err != nil {
			_ = drop(spare) // the next fill tries again
		}
	}()
	if err := os.Mkdir(spare.Tree(), 0o777); err != nil {
		return err
	}
	if err := worktree.Populate(ctx, p.git(spare), commit); err != nil {
		return err
	}
	if err := p.checkFilters(ctx, spare); err != nil {
		return err
	}
	// Git trusts the state of a file only if the index is from a later second.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + 20*time.Millisecond)))
	if err := errors.Join(worktree.Refresh(ctx, p.git(spare).Config("core.splitIndex=false")), HasRoom(p.Dir)); err != nil {
		return err
	}
	return store.Write(spare.file(), record{commit, key})
}

// ErrFiltered marks a repository whose files pass through a filter that may
// answer differently next time.
var ErrFiltered = errors.New("its files pass through a content filter other than git-lfs")

func (p Pool) checkFilters(ctx context.Context, spare Spare) error {
	for _, name := range p.Config.Filters() {
		if name == "lfs" || p.Config.Get("filter."+name+".smudge")+p.Config.Get("filter."+name+".process") == "" {
			continue
		}
		if files, err := p.git(spare).Output(ctx, "ls-files", ":(attr:filter="+name+")"); err != nil || files != "" {
			return ErrFiltered
		}
	}
	return nil
}

// HasRoom fails if the disk that holds dir is too full for a spare.
func HasRoom(dir string) error {
	if store.HasLessRoom(dir, minFree) {
		return fmt.Errorf("less than %d GiB of the disk is free", minFree>>30)
	}
	return nil
}

// Expire drops the spares of a pool that have gone unclaimed for too long.
func Expire(dir string) (err error) {
	for _, spare := range list(dir) {
		if info, statErr := os.Stat(string(spare)); statErr == nil && time.Since(info.ModTime()) > MaxAge {
			err = errors.Join(err, drop(spare))
		}
	}
	return err
}

// drop renames first, so that a claim gets the whole spare or none of it.
func drop(spare Spare) error {
	doomed := strings.TrimSuffix(string(spare), ".doomed") + ".doomed"
	if err := errors.Join(store.IgnoreMissing(os.Remove(spare.file())), os.Rename(string(spare), doomed)); err != nil && doomed != string(spare) {
		return store.IgnoreMissing(err)
	}
	return store.RemoveAll(doomed)
}
