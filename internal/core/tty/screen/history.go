package screen

import "bytes"

// maxHistoryLine bounds what one line of history costs: a line that changes
// colour or link in every cell is a picture, and is kept as a blank one.
const maxHistoryLine = 4 << 10

// history holds the lines that scrolled off the main page, as the bytes that
// draw them, which are far smaller than their cells.
type history struct {
	limit int
	ring  [][]byte
	total int // how many lines were ever pushed
}

func (h *history) push(l *line) {
	if h.limit == 0 {
		return
	}
	if len(h.ring) < h.limit {
		h.ring = append(h.ring, nil)
	}
	slot := &h.ring[h.total%h.limit]
	h.total++
	*slot = appendCells((*slot)[:0], l.text())
	if len(*slot) > maxHistoryLine {
		*slot = nil
	}
	if !l.wrapped {
		*slot = append(*slot, newline...)
	}
}

// appendTo appends the lines, oldest first, and ends at the start of a row.
func (h *history) appendTo(out []byte) []byte {
	for i := h.total - len(h.ring); i < h.total; i++ {
		out = append(out, h.ring[i%h.limit]...)
	}
	if h.total > 0 && !bytes.HasSuffix(out, []byte(newline)) {
		out = append(out, newline...)
	}
	return out
}
