package gitindex

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrAbridged marks a split or a sparse index, which lacks some of its entries.
// Git can write the whole one.
var ErrAbridged = errors.New("the index is split or sparse")

// ErrDamaged marks a file that is cut short, or is no index.
var ErrDamaged = errors.New("the index is damaged")

// cursor reads through a file. Past the end it yields zeros, and sets short.
type cursor struct {
	rest  []byte
	short bool
}

func (c *cursor) take(size int) []byte {
	if size < 0 || size > len(c.rest) {
		c.rest, c.short = nil, true
		return make([]byte, statSize)
	}
	taken := c.rest[:size:size]
	c.rest = c.rest[size:]
	return taken
}

func (c *cursor) uint16() uint16 { return binary.BigEndian.Uint16(c.take(2)) }

func (c *cursor) uint32() int { return int(binary.BigEndian.Uint32(c.take(4))) }

func (c *cursor) until(end byte) string {
	text := c.take(bytes.IndexByte(c.rest, end))
	c.take(1)
	return string(text)
}

// offset reads a number in git's own encoding of variable length.
func (c *cursor) offset() int {
	for value := 0; value < 1<<20; value++ {
		digit := c.take(1)[0]
		if value = value<<7 | int(digit&0x7f); digit < 0x80 {
			return value
		}
	}
	return -1
}

// Decode reads an index of version 2, 3 or 4. The result shares memory with data.
func Decode(data []byte, idSize int) (*Index, error) {
	c := &cursor{rest: data[:max(0, len(data)-idSize)]}
	signature, version, count := string(c.take(4)), c.uint32(), c.uint32()
	if signature != "DIRC" || version < 2 || version > 4 || count > len(data)/statSize {
		return nil, ErrDamaged
	}
	x := &Index{idSize: idSize, Entries: make([]Entry, count)}
	previous := ""
	for i := range x.Entries {
		x.Entries[i] = c.entry(version, idSize, previous)
		if previous = x.Entries[i].Path; c.short || len(previous) > 1<<16 {
			return nil, ErrDamaged
		}
	}
	for len(c.rest) > 0 {
		name := string(c.take(4))
		body := c.take(c.uint32())
		switch {
		case c.short:
			return nil, ErrDamaged
		case name == "link" || name == "sdir":
			return nil, ErrAbridged
		case name == "TREE":
			x.trees = body
		case name == "REUC":
			x.resolved = decodeResolved(body, idSize)
		}
	}
	return x, x.check()
}

func (c *cursor) entry(version, idSize int, previous string) Entry {
	before := len(c.rest)
	entry := Entry{stat: c.take(statSize), id: c.take(idSize), flags: c.uint16()}
	if entry.flags&extended != 0 {
		entry.more = c.uint16() & (skipWorktree | intentToAdd)
	}
	entry.flags &= assumeUnchanged | stageMask
	if version < 4 {
		entry.Path = c.until(0)
		c.take(padding(before - len(c.rest)))
		return entry
	}
	// Version 4 says how much of the previous path to drop, and what to add.
	dropped := c.offset()
	if dropped < 0 {
		c.short = true
		return entry
	}
	entry.Path = previous[:max(0, len(previous)-dropped)] + c.until(0)
	return entry
}

// padding is what brings an entry to a multiple of eight bytes.
func padding(size int) int { return -size & 7 }

func decodeResolved(body []byte, idSize int) (stages []Entry) {
	for c := (&cursor{rest: body}); len(c.rest) > 0; {
		path := c.until(0)
		for i, text := range []string{c.until(0), c.until(0), c.until(0)} {
			mode, _ := strconv.ParseUint(text, 8, 32)
			if mode == 0 {
				continue
			}
			entry := Entry{Path: path, stat: make([]byte, statSize), id: c.take(idSize), flags: uint16(i+1) << 12}
			binary.BigEndian.PutUint32(entry.stat[modeOffset:], uint32(mode))
			if c.short || !entry.valid() {
				return nil
			}
			stages = append(stages, entry)
		}
	}
	return stages
}

func (x *Index) check() error {
	for i, entry := range x.Entries {
		if !entry.valid() {
			return fmt.Errorf("%w: git allows no entry such as %.200q", ErrDamaged, entry.Path)
		}
		if i == 0 {
			continue
		}
		before := x.Entries[i-1]
		order := cmp.Or(strings.Compare(before.Path, entry.Path), before.stage()-entry.stage())
		if order >= 0 || before.Path == entry.Path && before.stage() == 0 {
			return fmt.Errorf("%w: %.200q is out of order", ErrDamaged, entry.Path)
		}
	}
	return nil
}
