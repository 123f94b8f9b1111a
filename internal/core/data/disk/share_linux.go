package disk

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"tyba-sidecar/internal/core/data/store"
)

// CanShare reports whether the file system that holds dir is of a kind that has reflinks.
func CanShare(dir string) bool {
	var system unix.Statfs_t
	if unix.Statfs(dir, &system) != nil {
		return false
	}
	kind := uint32(system.Type)
	return kind == unix.BTRFS_SUPER_MAGIC || kind == unix.XFS_SUPER_MAGIC || kind == unix.BCACHEFS_SUPER_MAGIC
}

// Share turns each file of a folder into a reflink of the equal file at the same
// path in one of the others. The kernel compares the bytes while it holds both
// files, and changes neither their content nor their dates, so the folders may be
// in use, and a later edit shows only in the file that was edited.
func Share(ctx context.Context, dir string, others ...string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return store.IgnoreMissing(err)
	}
	defer root.Close()
	var sources []*os.Root
	for _, other := range others {
		if source, err := os.OpenRoot(other); err == nil {
			defer source.Close()
			sources = append(sources, source)
		}
	}
	// Otherwise the kernel writes each file out by itself, and waits for the disk.
	if top, err := root.Open("."); err == nil {
		if err := errors.Join(unix.Syncfs(int(top.Fd())), top.Close()); err != nil {
			return err
		}
	}
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return ctx.Err() // Files come and go in a folder that is in use.
		}
		for _, source := range sources {
			shared, err := shareFile(source, root, name)
			if errors.Is(err, unix.EOPNOTSUPP) {
				return fs.SkipAll // XFS can be made without reflinks.
			} else if shared {
				break
			}
		}
		return ctx.Err()
	})
}

func shareFile(from, to *os.Root, name string) (shared bool, err error) {
	source, original, err := store.OpenRegular(from.OpenFile, name)
	if err != nil {
		return false, err
	}
	defer source.Close()
	target, copied, err := store.OpenRegular(to.OpenFile, name)
	if err != nil {
		return false, err
	}
	defer target.Close()
	if original.Size() != copied.Size() || os.SameFile(original, copied) {
		return os.SameFile(original, copied), nil
	}
	const mostAtOnce = 16 << 20
	for offset, size := uint64(0), uint64(copied.Size()); offset < size; offset += mostAtOnce {
		request := unix.FileDedupeRange{
			Src_offset: offset, Src_length: min(size-offset, mostAtOnce),
			Info: []unix.FileDedupeRangeInfo{{Dest_fd: int64(target.Fd()), Dest_offset: offset}},
		}
		if err := unix.IoctlFileDedupeRange(int(source.Fd()), &request); err != nil {
			return false, err
		} else if request.Info[0].Status != unix.FILE_DEDUPE_RANGE_SAME {
			return false, nil
		}
	}
	return true, nil
}
