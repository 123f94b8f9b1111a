package terminal

import (
	"bufio"
	"encoding/binary"
	"io"
)

// On the socket a frame is its kind, a 16-bit length and that many bytes.
type frameKind byte

const (
	// From the host.
	frameOutput  frameKind = 'o'
	frameClear   frameKind = 'c' // a snapshot follows, in place of what the terminal shows
	frameSuspend frameKind = 'z'
	frameExit    frameKind = 'x' // the status

	// From a client, which begins with its size.
	frameSize   frameKind = 's' // rows and columns, zero if it has no terminal
	frameInput  frameKind = 'i'
	frameResume frameKind = 'r'

	headerSize = 3
)

// appendFrame appends a frame, or several if the payload needs them.
func appendFrame(out []byte, kind frameKind, payload []byte) []byte {
	for {
		n := min(len(payload), bufferSize)
		out = binary.BigEndian.AppendUint16(append(out, byte(kind)), uint16(n))
		out = append(out, payload[:n]...)
		if payload = payload[n:]; len(payload) == 0 {
			return out
		}
	}
}

// readFrames calls handle for each frame, until that returns false or the
// stream ends. The payload is valid only during the call.
func readFrames(from io.Reader, handle func(kind frameKind, payload []byte) bool) {
	in := bufio.NewReaderSize(from, 2*bufferSize)
	for {
		header, err := in.Peek(headerSize)
		if err != nil {
			return
		}
		frame, err := in.Peek(headerSize + int(binary.BigEndian.Uint16(header[1:])))
		if err != nil || !handle(frameKind(frame[0]), frame[headerSize:]) {
			return
		}
		_, _ = in.Discard(len(frame)) // it is buffered
	}
}

func (s Size) encode() []byte {
	return binary.BigEndian.AppendUint32(nil, uint32(s.Rows)<<16|uint32(s.Cols))
}

func decodeSize(payload []byte) Size {
	if len(payload) != 4 {
		return Size{}
	}
	return Size{Rows: int(binary.BigEndian.Uint16(payload)), Cols: int(binary.BigEndian.Uint16(payload[2:]))}
}
