package reftable

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// Entry is one of a reflog.
type Entry struct {
	Message string
	Time    int64 // in seconds
}

// HeadLog returns the entries of HEAD's reflog that are later than an update,
// oldest first, and the number of the last update of any ref.
func HeadLog(gitDir string, after int64) (log []Entry, last int64, err error) {
	stack, err := Open(gitDir)
	if err != nil {
		return nil, 0, err
	}
	entries := map[int64]Entry{}
	for _, table := range stack {
		content, err := os.ReadFile(table.Path)
		if err != nil {
			return nil, 0, err
		}
		if last, err = decodeHeadLog(content, after, entries); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", table.Path, err)
		}
	}
	for _, update := range slices.Sorted(maps.Keys(entries)) {
		log = append(log, entries[update])
	}
	return log, last, nil
}

// decodeHeadLog adds a table's entries by the number of their update, and returns that of its last one.
func decodeHeadLog(table []byte, after int64, into map[int64]Entry) (last int64, err error) {
	// The footer ends with the places of the log and of its index, and a checksum.
	const lastUpdateAt, logFromEnd = 16, 20
	header, idSize, err := layout(table)
	if err != nil {
		return 0, err
	}
	last = int64(binary.BigEndian.Uint64(table[lastUpdateAt:]))
	start := max(binary.BigEndian.Uint64(table[len(table)-logFromEnd:]), uint64(header))
	if start >= uint64(len(table)) {
		return 0, ErrDamaged
	}
	// A reader of single bytes lets zlib stop exactly at a block's end.
	for blocks := bytes.NewBuffer(table[start:]); last > after && bytes.HasPrefix(blocks.Next(4), []byte("g")); {
		inflater, err := zlib.NewReader(blocks)
		if err != nil {
			return 0, ErrDamaged
		}
		body, err := io.ReadAll(io.LimitReader(inflater, 1<<24))
		r := recordsOf(body)
		for key, kind := "", 0; len(r.Rest) > 0; {
			if key, kind = nextKey(r, key); kind == deleted {
				continue
			}
			r.Take(2 * idSize)
			r.Take(r.Varint()) // the committer's name
			r.Take(r.Varint()) // and address
			seconds := r.Varint()
			r.Uint16() // the time zone
			message := r.Take(r.Varint())
			// Later updates come first, since the key has the complement of the number.
			if number, isHead := strings.CutPrefix(key, "HEAD\x00"); isHead && len(number) == 8 {
				if update := int64(^binary.BigEndian.Uint64([]byte(number))); update > after {
					into[update] = Entry{strings.TrimSpace(string(message)), int64(seconds)}
				}
			}
		}
		if err != nil || r.Short {
			return 0, ErrDamaged
		}
	}
	return last, nil
}
