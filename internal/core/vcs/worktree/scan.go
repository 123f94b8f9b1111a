package worktree

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/gitindex"
)

// scan is one walk through all of a worktree, ignored folders too. Git would not
// look in those for repositories. The same walk shows most worktrees to be clean,
// which spares a removal the three of git's own.
type scan struct {
	top     string
	tracked map[string]*gitindex.Entry
	written time.Time // when the index was

	mutex        sync.Mutex
	repositories []string
	vouched      int      // tracked files that are surely unchanged
	doubted      []string // those that were touched, and may not be
	strangers    bool     // there are files that are untracked or ignored
}

func newScan(top string, index *gitindex.Index, written time.Time) *scan {
	s := &scan{top: top, written: written}
	if index != nil {
		s.tracked = make(map[string]*gitindex.Entry, len(index.Entries))
		for i, entry := range index.Entries {
			s.tracked[entry.Path] = &index.Entries[i]
		}
	}
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	s.visit(&group, ".")
	_ = group.Wait() // No visit fails.
	slices.Sort(s.repositories)
	return s
}

func (s *scan) visit(group *errgroup.Group, dir string) {
	folders, found := s.read(dir)
	s.mutex.Lock()
	s.repositories = append(s.repositories, found.repositories...)
	s.doubted = append(s.doubted, found.doubted...)
	s.vouched += found.vouched
	s.strangers = s.strangers || found.strangers
	s.mutex.Unlock()
	for _, folder := range folders {
		if !group.TryGo(func() error { s.visit(group, folder); return nil }) {
			s.visit(group, folder)
		}
	}
}

func (s *scan) read(dir string) (folders []string, found *scan) {
	found = &scan{}
	descriptor, err := unix.Open(filepath.Join(s.top, dir), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		found.strangers = true // Git is asked, and says what it makes of the folder.
		return nil, found
	}
	folder := os.NewFile(uintptr(descriptor), filepath.Join(s.top, dir))
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	found.strangers = err != nil
	prefix := dir + "/"
	if dir == "." {
		prefix = ""
	}
	var stat unix.Stat_t
	for _, entry := range entries {
		name := prefix + entry.Name()
		switch tracked, known := s.tracked[name]; {
		case entry.Name() == ".git":
			if dir != "." {
				found.repositories, found.strangers = append(found.repositories, dir), true
			}
		case entry.IsDir():
			folders = append(folders, name)
		case !known:
			found.strangers = true
		case !tracked.Plain() || unix.Fstatat(descriptor, entry.Name(), &stat, unix.AT_SYMLINK_NOFOLLOW) != nil:
		case tracked.Vouches(&stat, s.written):
			found.vouched++
		case tracked.SameKind(&stat):
			found.doubted = append(found.doubted, name)
		}
	}
	return folders, found
}

// unchanged reports whether every tracked file surely holds what the index says.
func (s *scan) unchanged(index *gitindex.Index) bool {
	const fewToHash = 200
	if index == nil || s.vouched+len(s.doubted) != len(index.Entries) || len(s.doubted) > fewToHash {
		return false
	}
	root, err := os.OpenRoot(s.top)
	if err != nil {
		return false
	}
	defer root.Close()
	return !slices.ContainsFunc(s.doubted, func(name string) bool {
		_, err := matchesBlob(root, git.File{Path: name, ID: s.tracked[name].ID()})
		return err != nil
	})
}
