package gitindex

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
)

// Encode writes the index in version 2, or in 3 if a flag needs that.
func (x *Index) Encode() []byte {
	version := uint32(2)
	if slices.ContainsFunc(x.Entries, func(entry Entry) bool { return entry.more != 0 }) {
		version = 3
	}
	out := append(make([]byte, 0, 128*len(x.Entries)+len(x.trees)), "DIRC"...)
	out = binary.BigEndian.AppendUint32(out, version)
	out = binary.BigEndian.AppendUint32(out, uint32(len(x.Entries)))
	for _, entry := range x.Entries {
		out = entry.appendTo(out)
	}
	out = appendExtension(out, "TREE", x.trees)
	out = appendExtension(out, "REUC", encodeResolved(x.resolved))
	checksum := sha1.New()
	if x.idSize == sha256.Size {
		checksum = sha256.New()
	}
	checksum.Write(out)
	return checksum.Sum(out)
}

func (e Entry) appendTo(out []byte) []byte {
	start := len(out)
	out = append(append(out, e.stat...), e.id...)
	flags := e.flags | uint16(min(len(e.Path), lengthMask))
	if e.more == 0 {
		out = binary.BigEndian.AppendUint16(out, flags)
	} else {
		out = binary.BigEndian.AppendUint16(out, flags|extended)
		out = binary.BigEndian.AppendUint16(out, e.more)
	}
	out = append(append(out, e.Path...), 0)
	return append(out, make([]byte, padding(len(out)-start))...)
}

func appendExtension(out []byte, name string, body []byte) []byte {
	if len(body) == 0 {
		return out
	}
	out = binary.BigEndian.AppendUint32(append(out, name...), uint32(len(body)))
	return append(out, body...)
}

func encodeResolved(entries []Entry) (body []byte) {
	for len(entries) > 0 {
		stages := first(entries)
		entries = entries[len(stages):]
		var modes [4]uint32
		var ids [4][]byte
		for _, entry := range stages {
			modes[entry.stage()], ids[entry.stage()] = entry.mode(), entry.id
		}
		body = fmt.Appendf(body, "%s\x00%o\x00%o\x00%o\x00", stages[0].Path, modes[1], modes[2], modes[3])
		body = append(body, slices.Concat(ids[1:]...)...)
	}
	return body
}
