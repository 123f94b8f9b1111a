package gate

import (
	"encoding/binary"
	"errors"
	"io"

	"tyba-sidecar/internal/core/network/pattern"
)

// The numbers are those of RFC 8446 and RFC 6066. Package crypto/tls could read
// the name too, but linking it would slow every start of this program.
const (
	handshakeRecord     = 22
	clientHello         = 1
	serverNameExtension = 0
	maxHello            = 1 << 16
)

// accessDenied is a fatal alert, which clients report in those words.
var accessDenied = []byte{21, 3, 3, 0, 2, 2, 49}

var errBadHello = errors.New("it is not a TLS ClientHello")

// passTLS reads the name that a client greets, and nothing of what follows.
func (g *Gate) passTLS(c *client, d pattern.Destination, refused error) {
	hello, name, _ := readHello(c.reader) // One that cannot be read has no name.
	if refused == nil {
		refused = g.admitName(d, name)
	}
	if refused != nil {
		_, _ = c.Write(accessDenied) // The client may have given up.
		return
	}
	g.tunnel(c, d, hello)
}

// readHello reads the records that hold a ClientHello. It returns all that it has
// read, and the server's name if there is one.
func readHello(r io.Reader) (read []byte, name string, err error) {
	var message []byte
	for len(read) < maxHello {
		header := make([]byte, 5)
		n, err := io.ReadFull(r, header)
		if read = append(read, header[:n]...); err != nil || header[0] != handshakeRecord {
			return read, "", errBadHello
		}
		fragment := make([]byte, binary.BigEndian.Uint16(header[3:]))
		n, err = io.ReadFull(r, fragment)
		if read = append(read, fragment[:n]...); err != nil {
			return read, "", errBadHello
		}
		message = append(message, fragment...)
		m := fields{rest: message}
		if kind, body := m.number(1), m.vector(3); !m.short && kind == clientHello {
			name, err := serverName(body)
			return read, name, err
		} else if !m.short {
			break
		}
	}
	return read, "", errBadHello
}

// serverName refuses a greeting with two names, of which a server might heed the other.
func serverName(hello fields) (string, error) {
	hello.take(2 + 32) // the version and the random bytes
	hello.vector(1)    // the session
	hello.vector(2)    // the ciphers
	hello.vector(1)    // the compression methods
	var names []string
	extensions := hello.vector(2)
	for len(extensions.rest) > 0 {
		if kind, data := extensions.number(2), extensions.vector(2); kind == serverNameExtension {
			for list := data.vector(2); len(list.rest) > 0; {
				list.take(1) // the kind of name, of which there is one
				names = append(names, string(list.vector(2).rest))
			}
		}
	}
	if hello.short || extensions.short || len(names) > 1 {
		return "", errBadHello
	}
	if len(names) == 0 {
		return "", nil
	}
	return names[0], nil
}

// fields reads a TLS structure. Past its end, every field is empty.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) take(n int) (taken []byte) {
	if n > len(f.rest) {
		f.rest, f.short = nil, true
		return nil
	}
	taken, f.rest = f.rest[:n], f.rest[n:]
	return taken
}

func (f *fields) number(size int) (n int) {
	for _, b := range f.take(size) {
		n = n<<8 | int(b)
	}
	return n
}

// vector reads a field that begins with its length, in size bytes.
func (f *fields) vector(size int) fields { return fields{rest: f.take(f.number(size))} }
