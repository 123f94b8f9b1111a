package checkpoint

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// objects is a git object folder that holds only loose blobs. They are written
// here and not by git, which would follow a link that an agent has put in a file's place.
func (s Store) objects() string { return filepath.Join(s.Dir, "objects") }

func (s Store) blobPath(id string) string { return filepath.Join(s.objects(), id[:2], id[2:]) }

// writeBlob stores size bytes of content, and returns how much room they take.
func (s Store) writeBlob(id string, size int64, content io.Reader) (int64, error) {
	var packed bytes.Buffer
	packer, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed) // Only an unknown level fails.
	_, err := io.Copy(packer, io.MultiReader(strings.NewReader(fmt.Sprintf("blob %d\x00", size)), content))
	if err = errors.Join(err, packer.Close()); err != nil {
		return 0, err
	}
	return int64(packed.Len()), store.WriteFile(s.blobPath(id), packed.Bytes())
}

func (s Store) readBlob(id string) ([]byte, error) {
	packed, err := os.ReadFile(s.blobPath(id))
	if err != nil {
		return nil, err
	}
	unpacker, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", s.blobPath(id), err)
	}
	object, err := io.ReadAll(unpacker)
	_, content, _ := bytes.Cut(object, []byte{0})
	return content, err
}

func stagedBlobs(staged []Entry) (ids []string) {
	for _, entry := range staged {
		if entry.Mode != git.ModeAbsent && entry.Mode != git.ModeSubmodule {
			ids = append(ids, entry.Blob)
		}
	}
	return ids
}

// keepStaged copies staged blobs, which git gc deletes once they have left the index.
func (s Store) keepStaged(ctx context.Context, staged []Entry) (added int64, err error) {
	var missing []git.File
	for _, id := range stagedBlobs(staged) {
		if !store.Exists(s.blobPath(id)) {
			missing = append(missing, git.File{ID: id})
		}
	}
	err = s.Tree.Repo.Common().Blobs(ctx, missing, func(i int, size int64, content io.Reader) error {
		written, err := s.writeBlob(missing[i].ID, size, content)
		added += written
		return err
	})
	return added, err
}

// writingTo is a git that reads the repository's objects and the checkpoints', and puts new ones in dir.
func (s Store) writingTo(dir string) git.Git {
	return s.Tree.Git().WritingTo(dir, filepath.Join(s.Tree.Repo.CommonDir, "objects"), s.objects())
}

func (s Store) pins() string { return s.Tree.Pins() + "turns/" }

// pin keeps a commit from git gc.
func (s Store) pin(ctx context.Context, commit string) error {
	return s.Tree.Repo.Common().Apart().Run(ctx, "update-ref", s.pins()+commit, commit)
}

// Sweep deletes all that the kept states do not need, and returns how much room the rest takes.
func (s Store) Sweep(ctx context.Context, kept []ID) (size int64, err error) {
	needed := map[string]bool{}
	for _, id := range kept {
		state, err := s.Load(id)
		if err != nil {
			continue // Nothing can be brought back from it.
		}
		needed[s.statePath(id)], needed[s.pins()+state.Head.Commit] = true, true
		for _, blob := range state.blobs() {
			needed[s.blobPath(blob)] = true
		}
	}
	for _, dir := range []string{s.states(), s.objects()} {
		err = errors.Join(err, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return store.IgnoreMissing(err)
			} else if !needed[path] {
				return os.Remove(path)
			}
			info, err := entry.Info()
			if err == nil {
				size += info.Size()
			}
			return err
		}))
	}
	pinned, listErr := s.Tree.Repo.Common().Refs(ctx, s.pins())
	var unpin []git.Update
	for ref, commit := range pinned {
		if !needed[ref] {
			unpin = append(unpin, git.Update{Ref: ref, Old: commit})
		}
	}
	return size, errors.Join(err, listErr, s.Tree.Repo.Common().UpdateRefs(ctx, "drop old checkpoints", unpin...))
}

func (state State) blobs() []string {
	ids := stagedBlobs(state.Staged)
	for _, files := range [][]File{state.Files, state.Operation} {
		for _, file := range files {
			if file.Blob != "" {
				ids = append(ids, file.Blob)
			}
		}
	}
	return ids
}
