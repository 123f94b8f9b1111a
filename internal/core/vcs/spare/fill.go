package spare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/worktree"
)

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
