// Package reftable reads the refs of a reftable, as git's technical document of
// that name describes it. Git can only list all refs, while this can read just
// the small tables on top of the stack, which hold the latest changes.
package reftable

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tyba-sidecar/internal/core/vcs/git"
)

// ErrDamaged marks a file that is cut short, or is no table of a known version.
var ErrDamaged = errors.New("the reftable is damaged")

// Table is one file of a stack. Its content never changes, but git deletes it
// when it merges tables, so any read can fail with fs.ErrNotExist.
type Table struct {
	Path string
	Size int64
}

// Stack is the tables of one git directory, oldest first.
type Stack []Table

// Open lists the tables of a git directory.
func Open(gitDir string) (stack Stack, err error) {
	list, err := os.ReadFile(filepath.Join(gitDir, "reftable", "tables.list"))
	if err != nil {
		return nil, err
	}
	for name := range strings.FieldsSeq(string(list)) {
		path := filepath.Join(gitDir, "reftable", name)
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		stack = append(stack, Table{path, info.Size()})
	}
	return stack, nil
}

// Refs returns the latest value of each ref in the tables. That of a deleted one is empty.
func (s Stack) Refs() (git.Refs, error) { return s.refs(os.ReadFile) }

func (s Stack) refs(read func(path string) ([]byte, error)) (git.Refs, error) {
	refs := git.Refs{}
	for _, table := range s {
		content, err := read(table.Path)
		if err != nil {
			return nil, err
		}
		if err := decode(content, refs); err != nil {
			return nil, fmt.Errorf("%s: %w", table.Path, err)
		}
	}
	return refs, nil
}

// Read returns all the refs of a git directory.
func Read(gitDir string) (git.Refs, error) { return retrying(gitDir, Stack.Refs) }

// Head returns the text of a git directory's HEAD, at a cost that does not grow with its refs.
func Head(gitDir string) (string, error) {
	refs, err := retrying(gitDir, func(s Stack) (git.Refs, error) { return s.refs(readBeginning) })
	return refs["HEAD"], err
}

// readBeginning reads a table's first blocks. They hold HEAD, since only a few names sort before it.
func readBeginning(path string) ([]byte, error) {
	const blocks = 4
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var header [8]byte
	_, _ = file.ReadAt(header[:], 0) // One that is cut short is found damaged later.
	if blockSize := int64(binary.BigEndian.Uint32(header[4:]) & 0xffffff); blockSize > 0 {
		return io.ReadAll(io.LimitReader(file, blocks*blockSize))
	}
	return io.ReadAll(file)
}

// retrying reads a stack again if a table is missing: git has just merged it, and the next list has its successor.
func retrying(gitDir string, read func(Stack) (git.Refs, error)) (refs git.Refs, err error) {
	const attempts = 10
	for range attempts {
		var stack Stack
		if stack, err = Open(gitDir); err == nil {
			refs, err = read(stack)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return refs, err
}

// layout returns the size of a table's header, and that of its object ids.
func layout(table []byte) (header, idSize int, err error) {
	switch {
	case len(table) < 28:
	case bytes.HasPrefix(table, []byte("REFT\x01")):
		return 24, 20, nil
	case bytes.HasPrefix(table, []byte("REFT\x02")) && string(table[24:28]) == "s256":
		return 28, 32, nil
	case bytes.HasPrefix(table, []byte("REFT\x02")):
		return 28, 20, nil
	}
	return 0, 0, ErrDamaged
}

// recordsOf returns a reader of a block's body, less the offsets at its end.
func recordsOf(body []byte) *git.Reader {
	if len(body) >= 2 {
		if end := len(body) - 2 - 3*int(binary.BigEndian.Uint16(body[len(body)-2:])); end >= 0 {
			return &git.Reader{Rest: body[:end]}
		}
	}
	return &git.Reader{Short: true}
}

// nextKey reads the key of a record, which shares its beginning with the one before, and the kind of its value.
func nextKey(r *git.Reader, before string) (key string, kind int) {
	shared, lengthAndKind := r.Varint(), r.Varint()
	if shared > len(before) {
		r.Rest, r.Short = nil, true
		return "", 0
	}
	return before[:shared] + string(r.Take(lengthAndKind>>3)), lengthAndKind & 7
}

// decode adds the records of the ref blocks, which come first in a table.
func decode(table []byte, into git.Refs) error {
	header, idSize, err := layout(table)
	if err != nil {
		return err
	}
	// The length of the first block counts the file's header too.
	for ; len(table) > header+4 && table[header] == 'r'; header = 0 {
		length := int(binary.BigEndian.Uint32(table[header:]) & 0xffffff)
		if length < header+4 || length > len(table) || !decodeRecords(recordsOf(table[header+4:length]), idSize, into) {
			return ErrDamaged
		}
		table = bytes.TrimLeft(table[length:], "\x00")
	}
	return nil
}

// The kinds of a record's value.
const (
	deleted = iota
	direct
	peeled
	symbolic
)

func decodeRecords(r *git.Reader, idSize int, into git.Refs) (ok bool) {
	for name, kind := "", 0; len(r.Rest) > 0; {
		name, kind = nextKey(r, name)
		r.Varint() // It says when the ref changed.
		switch kind {
		case deleted:
			into[name] = ""
		case direct:
			into[name] = hex.EncodeToString(r.Take(idSize))
		case peeled:
			into[name] = hex.EncodeToString(r.Take(idSize))
			r.Take(idSize)
		case symbolic:
			into[name] = git.Symbolic + string(r.Take(r.Varint()))
		default:
			return false
		}
	}
	return !r.Short
}
