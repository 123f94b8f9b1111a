// Package reftable reads the refs of a reftable, as git's technical document of
// that name describes it. Git can only list all refs, while this can read just
// the small tables on top of the stack, which hold the latest changes.
package reftable

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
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
func (s Stack) Refs() (git.Refs, error) {
	refs := git.Refs{}
	for _, table := range s {
		content, err := os.ReadFile(table.Path)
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
func Read(gitDir string) (git.Refs, error) {
	stack, err := Open(gitDir)
	if err != nil {
		return nil, err
	}
	return stack.Refs()
}

// decode adds the records of the ref blocks, which come first in a table.
func decode(table []byte, into git.Refs) error {
	header, idSize := 24, 20
	switch {
	case len(table) < 28:
		return ErrDamaged
	case bytes.HasPrefix(table, []byte("REFT\x02")):
		if header = 28; string(table[24:28]) == "s256" {
			idSize = 32
		}
	case !bytes.HasPrefix(table, []byte("REFT\x01")):
		return ErrDamaged
	}
	// The length of the first block counts the file's header too.
	for ; len(table) > header+4 && table[header] == 'r'; header = 0 {
		length := int(table[header+1])<<16 | int(table[header+2])<<8 | int(table[header+3])
		if length < header+6 || length > len(table) {
			return ErrDamaged
		}
		restarts := int(table[length-2])<<8 | int(table[length-1])
		end := length - 2 - 3*restarts
		if end < header+4 || !decodeRecords(table[header+4:end], idSize, into) {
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

func decodeRecords(records []byte, idSize int, into git.Refs) (ok bool) {
	r := git.Reader{Rest: records}
	for name := ""; len(r.Rest) > 0; {
		shared, lengthAndKind := r.Varint(), r.Varint()
		if r.Short || shared > len(name) {
			return false
		}
		name = name[:shared] + string(r.Take(lengthAndKind>>3))
		r.Varint() // It says when the ref changed.
		switch lengthAndKind & 7 {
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
