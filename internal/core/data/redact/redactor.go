// Package redact masks secrets in what programs print. It guards against
// accidents: it never recognises a secret that a program encodes on purpose.
package redact

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
	"strings"

	"tyba-sidecar/internal/core/input/env"
	"tyba-sidecar/internal/core/text"
)

// pieceSize is the longest text that is searched for. A longer secret is found
// piece by piece, which bounds both the work for each byte of output and what a
// Writer holds back, and also catches most of a secret that is printed cut off.
const pieceSize = 64

// Redactor masks a fixed set of secrets. It is safe for concurrent use.
type Redactor struct {
	pieces []string // sorted
	parent []int    // for each piece, the longest other that it starts with, or -1
	starts []uint64 // a bit for the hash of each piece's first four bytes
	shift  int      // reduces a hash to the size of starts
}

// New returns a Redactor for the secrets that are not trivial.
func New(secrets []string) *Redactor { return index(piecesOf(secrets)) }

func piecesOf(secrets []string) (pieces []string) {
	for _, secret := range secrets {
		if env.Trivial(secret) {
			continue
		}
		spellings := append(forms(secret), encodings(secret)...)
		// Logs are made plain first, which changes a secret that is not clean UTF-8.
		if plain := text.Plain(secret); plain != secret && !env.Trivial(plain) {
			spellings = append(spellings, plain)
		}
		for _, form := range spellings {
			for at := 0; at+pieceSize < len(form); at += pieceSize {
				pieces = append(pieces, form[at:at+pieceSize])
			}
			pieces = append(pieces, form[max(0, len(form)-pieceSize):])
		}
	}
	return pieces
}

func index(pieces []string) *Redactor {
	const sparseness, fewestBits, mostBits = 8, 16, 23 // powers of two
	slices.Sort(pieces)
	r := &Redactor{pieces: slices.Compact(pieces)}
	size := min(max(bits.Len(uint(len(r.pieces)))+sparseness, fewestBits), mostBits)
	r.starts, r.shift = make([]uint64, 1<<size/64), 32-size
	r.parent = make([]int, len(r.pieces))
	for i, piece := range r.pieces {
		r.parent[i] = r.prefixOf(piece, i-1)
		hash := r.hash([]byte(piece[:env.ShortestSecret]))
		r.starts[hash/64] |= 1 << (hash % 64)
	}
	return r
}

// Mask returns data with one mask for each stretch that secrets cover.
func (r *Redactor) Mask(data []byte) []byte {
	masked, _ := r.mask(make([]byte, 0, len(data)), data, len(data), uncovered)
	return masked
}

// uncovered says that no mask reaches, or touches, the start of some data.
const uncovered = -1

// mask appends data[:upto] to out, masking the secrets that start there.
// Covered is how far a mask that is already written reaches into data, and the
// result says the same of data[upto:].
func (r *Redactor) mask(out, data []byte, upto, covered int) ([]byte, int) {
	for at := r.candidate(data, 0); at < upto; at = r.candidate(data, at+1) {
		size := r.longestAt(data[at:])
		if size == 0 {
			continue
		}
		if at > covered {
			out = append(append(out, data[max(covered, 0):at]...), env.Mask...)
		}
		covered = max(covered, at+size)
	}
	if covered < upto {
		return append(out, data[max(covered, 0):upto]...), uncovered
	}
	return out, covered - upto
}

// candidate skips to where a secret may start. Nearly all the time goes here.
func (r *Redactor) candidate(data []byte, at int) int {
	for ; at+env.ShortestSecret <= len(data) && len(r.pieces) > 0; at++ {
		if hash := r.hash(data[at:]); r.starts[hash/64]&(1<<(hash%64)) != 0 {
			return at
		}
	}
	return len(data)
}

func (r *Redactor) hash(data []byte) uint32 {
	const fibonacci = 2654435761
	return binary.LittleEndian.Uint32(data) * fibonacci >> (r.shift & 31)
}

// longestAt is the size of the longest piece that data starts with, or 0.
func (r *Redactor) longestAt(data []byte) int {
	head := string(data[:min(len(data), pieceSize)])
	if i := r.prefixOf(head, r.after(head)-1); i >= 0 {
		return len(r.pieces[i])
	}
	return 0
}

// after is the index of the first piece that sorts after s.
func (r *Redactor) after(s string) int {
	return sort.Search(len(r.pieces), func(i int) bool { return r.pieces[i] > s })
}

// prefixOf finds the longest piece that s starts with. Any such piece also
// starts the last piece that sorts no later than s, whose index is last.
func (r *Redactor) prefixOf(s string, last int) int {
	for last >= 0 && !strings.HasPrefix(s, r.pieces[last]) {
		last = r.parent[last]
	}
	return last
}

// decided is the length of data less its longest tail that more bytes could
// turn into a secret.
func (r *Redactor) decided(data []byte) int {
	for at := max(0, len(data)-pieceSize+1); at < len(data); at++ {
		tail := string(data[at:])
		if next := r.after(tail); next < len(r.pieces) && strings.HasPrefix(r.pieces[next], tail) {
			return at
		}
	}
	return len(data)
}
