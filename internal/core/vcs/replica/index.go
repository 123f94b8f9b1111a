package replica

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tyba-sidecar/internal/core/vcs/gitindex"
)

// indexRead is the index of a side. It is loaded only if it, or the other side's, has changed.
type indexRead struct {
	*gitindex.Index
	changes  gitindex.Changes
	file     []byte
	whole    []byte // the same, unless the file is split or sparse
	look     look
	modified time.Time
}

func (s *side) readIndex(ctx context.Context, idSize int) error {
	if unchanged(s.seen.Index.Look, s.admin.look("index")) {
		return nil
	}
	return s.loadIndex(ctx, idSize)
}

func (s *side) loadIndex(ctx context.Context, idSize int) (err error) {
	x := &s.index
	if x.Index != nil {
		return nil
	}
	if err := s.readIndexFile(); err != nil {
		return err
	}
	x.whole = x.file
	x.Index, err = decodeIndex(x.whole, idSize)
	if errors.Is(err, gitindex.ErrAbridged) {
		if x.whole, err = s.expandIndex(ctx); err == nil {
			x.Index, err = decodeIndex(x.whole, idSize)
		}
	}
	if err != nil {
		return fmt.Errorf("%s/index: %w", s.admin.shown, err)
	}
	if digest(x.whole) == s.seen.Index.Copy {
		return nil
	}
	earlier, err := decodeIndex(s.refs.snapshots.read(s.seen.Index.Copy), idSize)
	if err != nil {
		earlier = gitindex.Empty(idSize) // A damaged snapshot is a lost one.
	}
	x.changes = x.Since(earlier)
	return nil
}

func (s *side) readIndexFile() (err error) {
	x := &s.index
	x.look = s.admin.look("index")
	if info, err := s.admin.fs.Stat(s.admin.at("index")); err == nil {
		x.modified = info.ModTime()
	}
	x.file, err = s.admin.read("index", largeFile)
	return err
}

func decodeIndex(content []byte, idSize int) (*gitindex.Index, error) {
	if content == nil {
		return gitindex.Empty(idSize), nil
	}
	return gitindex.Decode(content, idSize)
}

// expandIndex has the side's own git write all the entries of a split or sparse index to a copy.
func (s *side) expandIndex(ctx context.Context) ([]byte, error) {
	const name = "tyba-index"
	defer func() { _ = s.admin.fs.Remove(s.admin.at(name)) }() // One that stays is replaced next time.
	if err := s.admin.write(name, s.index.file, 0o666, s.index.modified); err != nil {
		return nil, err
	}
	err := s.git.Config("index.sparse=false", "core.splitIndex=false").Env("GIT_INDEX_FILE="+s.gitDir+"/"+name).
		Run(ctx, "update-index", "--no-split-index", "--force-write-index")
	if err != nil {
		return nil, err
	}
	return s.admin.read(name, largeFile)
}

// joinIndexes gives both sides the changes of each. Where both changed one path,
// the later wins, as it would with one index.
func (p *pass) joinIndexes(ctx context.Context) error {
	in, out := &p.in.index, &p.out.index
	if len(in.changes) == 0 && len(out.changes) == 0 {
		if out.Index != nil && out.SealNested(p.sealer()) {
			return errors.Join(p.out.writeIndex(out.Index, out.modified), p.in.noteIndex())
		}
		return errors.Join(p.out.noteIndex(), p.in.noteIndex())
	}
	before := len(in.changes) + len(out.changes)
	if err := errors.Join(p.in.loadIndex(ctx, p.idSize()), p.out.loadIndex(ctx, p.idSize())); err != nil {
		return err
	}
	if len(in.changes)+len(out.changes) != before {
		return errRaced // One changed after the objects were copied.
	}
	// Git trusts a file's recorded time only if that is older than the index, so the index keeps its own time.
	earlier, later := in, out
	if len(out.changes) == 0 || len(in.changes) > 0 && in.modified.After(out.modified) {
		earlier, later = out, in
	}
	joined, modified := later.Index, later.modified
	if len(earlier.changes) > 0 {
		joined, modified = earlier.With(later.changes), earlier.modified
	}
	// The inside goes first: until the outside has them too, its own changes must not count as carried.
	unnoted := p.Inner.Index
	if err := p.in.takeIndex(joined, modified, func(string) bool { return false }); err != nil {
		return err
	}
	err := p.out.takeIndex(joined, modified, p.sealer())
	if err != nil && len(in.changes) > 0 {
		p.Inner.Index = unnoted
	}
	return err
}

// takeIndex writes the joined index, if the side's own differs from it.
func (s *side) takeIndex(joined *gitindex.Index, modified time.Time, sealed func(path string) bool) error {
	if len(joined.Since(s.index.Index)) == 0 && s.index.file != nil {
		if s.index.SealNested(sealed) {
			return s.writeIndex(s.index.Index, s.index.modified)
		}
		return s.noteIndex()
	}
	own := joined.Replacing(s.index.Index)
	own.SealNested(sealed)
	return s.writeIndex(own, modified)
}

func (s *side) writeIndex(index *gitindex.Index, modified time.Time) error {
	content := index.Encode()
	if err := s.admin.replace("index", s.index.file, content, modified); err != nil {
		return err
	}
	// Git may have written it again already, so only the content can vouch for it.
	s.index.whole, s.index.look = content, unsettled
	return s.noteIndex()
}

// noteIndex records the index, if it was loaded, as carried.
func (s *side) noteIndex() error {
	if s.index.Index == nil {
		return nil
	}
	name, err := s.refs.snapshots.keep(s.index.whole)
	if err == nil {
		s.seen.Index = snapshot{Look: s.index.look, Copy: name}
	}
	return err
}
