package rpc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"go.lsp.dev/jsonrpc2"
)

const (
	maxMessage    = 16 << 20
	maxHeaderLine = 8 << 10
	lengthHeader  = "Content-Length"
)

// frameReader splits a stream into the bodies of LSP frames. It stands in for
// jsonrpc2's own, which allocates whatever is declared and ends at a mistake.
type frameReader struct {
	in *bufio.Reader

	// A refusal is reported at once, so the next call passes over its remains.
	unread int64 // the body of an oversize frame
	lost   bool  // a broken header hid where the next frame begins
}

func newFrameReader(in io.Reader) *frameReader {
	return &frameReader{in: bufio.NewReaderSize(in, maxHeaderLine)}
}

// next returns the next body. A *jsonrpc2.Error refuses one frame, and reading
// can go on; any other error ends the stream.
func (r *frameReader) next() ([]byte, error) {
	if err := r.skipRefused(); err != nil {
		return nil, err
	}
	length, err := r.header()
	if err != nil {
		return nil, err
	}
	if length > maxMessage {
		r.unread = length
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidRequest,
			"a message of %d bytes is over the limit of %d MiB; send less at once", length, maxMessage>>20)
	}
	body := make([]byte, length)
	_, err = io.ReadFull(r.in, body)
	return body, err
}

func (r *frameReader) skipRefused() error {
	if _, err := io.CopyN(io.Discard, r.in, r.unread); err != nil {
		return err
	}
	r.unread = 0
	for r.lost {
		// The broken line is still unread, and the next frame may begin within it.
		if _, err := r.in.Discard(1); err != nil {
			return err
		}
		ahead, err := r.in.Peek(len(lengthHeader))
		if err != nil {
			return err
		}
		r.lost = !bytes.EqualFold(ahead, []byte(lengthHeader))
	}
	return nil
}

// header reads up to the empty line, and returns the declared length.
func (r *frameReader) header() (int64, error) {
	length, fields := int64(-1), 0
	for {
		line, err := r.peekLine()
		if err != nil {
			return 0, err
		}
		name, value, isField := strings.Cut(line, ":")
		blank := strings.TrimSpace(line) == ""
		switch {
		case blank && fields > 0 && length < 0:
			return 0, r.refuse("the header has no " + lengthHeader)
		case blank:
		case !isField || strings.ContainsFunc(name, notInName):
			return 0, r.refuse("a header line is not `Name: value`")
		case strings.EqualFold(name, lengthHeader):
			if length, err = strconv.ParseInt(strings.TrimSpace(value), 10, 64); err != nil || length < 0 {
				return 0, r.refuse(lengthHeader + " is not a number of bytes")
			}
		default:
			fields++
		}
		if _, err := r.in.Discard(len(line)); err != nil || blank && length >= 0 {
			return length, err
		}
	}
}

func (r *frameReader) peekLine() (string, error) {
	for n := 1; ; n++ {
		line, err := r.in.Peek(n)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			return "", r.refuse("a header line is over the limit of 8 KiB")
		case err != nil:
			return "", err
		case line[n-1] == '\n':
			return string(line), nil
		}
	}
}

func (r *frameReader) refuse(cause string) error {
	r.lost = true
	return jsonrpc2.Errorf(jsonrpc2.ParseError, "%s; begin each message with `%s: N` and an empty line", cause, lengthHeader)
}

func notInName(c rune) bool {
	return c != '-' && c != '_' && (c < '0' || c > '9') && (c < 'A' || c > 'Z') && (c < 'a' || c > 'z')
}
