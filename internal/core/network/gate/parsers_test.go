package gate

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/network/pattern"
)

// greeting is what Go's own client first sends to a server.
func greeting(name string) []byte {
	near, far := net.Pipe()
	defer far.Close()
	go func() { _ = tls.Client(near, &tls.Config{ServerName: name, InsecureSkipVerify: true}).Handshake() }()
	hello := make([]byte, maxHello)
	n, _ := far.Read(hello)
	return hello[:n]
}

// inFragments puts each few bytes of a greeting in a record of their own, as tools that dodge filters do.
func inFragments(hello []byte) (records []byte) {
	for fragment := range slices.Chunk(hello[5:], 7) {
		records = slices.Concat(records, hello[:3], []byte{0, byte(len(fragment))}, fragment)
	}
	return records
}

func TestTheNameOfAGreeting(t *testing.T) {
	hello := greeting("api.example.com")
	for _, sent := range [][]byte{hello, inFragments(hello)} {
		read, name, err := readHello(bytes.NewReader(append(slices.Clone(sent), "later"...)))
		if name != "api.example.com" || err != nil || !bytes.Equal(read, sent) {
			t.Errorf("got %q and %v, having read %d of %d bytes", name, err, len(read), len(sent))
		}
	}
	if _, name, err := readHello(bytes.NewReader(greeting(""))); name != "" || err != nil {
		t.Errorf("a greeting without a name gave %q and %v", name, err)
	}
	if _, name, err := readHello(bytes.NewReader(hello[:len(hello)-1])); name != "" || err == nil {
		t.Errorf("half a greeting gave %q and %v", name, err)
	}
}

// replay is a connection from which some bytes can be read.
type replay struct {
	net.Conn
	io.Reader
}

func (r replay) Read(p []byte) (int, error) { return r.Reader.Read(p) }
func (replay) Write(p []byte) (int, error)  { return len(p), nil }

// Whenever a real server and the gate both find a name, it is the same one.
func FuzzHello(f *testing.F) {
	f.Add(greeting("api.example.com"))
	f.Add(inFragments(greeting("a.test")))
	f.Add(greeting(""))
	f.Fuzz(func(t *testing.T, sent []byte) {
		read, name, err := readHello(bytes.NewReader(sent))
		if !bytes.HasPrefix(sent, read) {
			t.Fatal("what it would send on is not what it read")
		}
		_ = tls.Server(replay{Reader: bytes.NewReader(sent)}, &tls.Config{GetConfigForClient: func(seen *tls.ClientHelloInfo) (*tls.Config, error) {
			if err == nil && seen.ServerName != "" && seen.ServerName != name {
				t.Errorf("the gate saw %q, and the server %q", name, seen.ServerName)
			}
			return nil, errors.New("that is enough")
		}}).Handshake()
	})
}

func TestARequestThatServersReadInTwoWaysIsRefused(t *testing.T) {
	for _, headers := range []string{
		"Host: a\r\nHost: b", "Host : b", "Host: a\r\n b", "Host: a\rHost: b", "Host: a\r\nContent-Length: +1",
		"Host: a\r\nContent-Length: 1\r\nContent-Length: 2", "Host: a\r\nContent-Length: 1\r\nTransfer-Encoding: chunked",
		"Host: a\r\nTransfer-Encoding: gzip, chunked", "Host: a\r\nX: " + strings.Repeat("x", maxHead),
	} {
		if _, err := readRequest(bufio.NewReader(strings.NewReader("POST / HTTP/1.1\r\n" + headers + "\r\n\r\n"))); !errors.Is(err, errBadRequest) {
			t.Errorf("%.80q gave %v", headers, err)
		}
	}
}

// A real server finds, in what the gate sends on, no request and no host that the gate has not seen.
func FuzzRequests(f *testing.F) {
	f.Add("GET / HTTP/1.1\r\nHost: a.test:80\r\n\r\nGET http://b.test/x?y HTTP/1.0\nHost: c.test\n\n")
	f.Add("POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n3;x=y\r\nabc\r\n0\r\nA: b\r\n\r\nGET / HTTP/1.1\r\nHost: b\r\n\r\n")
	f.Add("PUT /a://b HTTP/1.1\r\nHost: [::1]\r\nContent-Length: 28\r\n\r\nGET / HTTP/1.1\r\nHost: b\r\n\r\n.")
	f.Fuzz(func(t *testing.T, sent string) {
		var passed bytes.Buffer
		var seen [][]string
		for client := bufio.NewReader(strings.NewReader(sent)); ; {
			req, err := readRequest(client)
			if err != nil {
				break
			}
			seen = append(seen, req.names())
			if (&origin{}).address(req); req.send(&passed, client) != nil {
				break
			}
		}
		for server, i := bufio.NewReader(&passed), 0; ; i++ {
			req, err := http.ReadRequest(server)
			if err != nil {
				return
			}
			if i >= len(seen) || !slices.Contains(seen[i], hostOf(req.Host)) {
				t.Fatalf("the server's request %d is for %q, and the gate saw %q", i, req.Host, seen)
			}
			if _, err := io.Copy(io.Discard, req.Body); err != nil {
				return
			}
		}
	})
}

func FuzzSOCKS(f *testing.F) {
	f.Add([]byte("\x05\x01\x02\x01\x04tyba\x06secret\x05\x01\x00\x03\x06A.test\x01\xbb"))
	f.Add([]byte("\x05\x01\x02\x01\x00\x06secret\x05\x01\x00\x01\x7f\x00\x00\x01\x00\x16"))
	f.Add([]byte("\x05\x01\x00\x05\x01\x00\x03\x06a.test\x01\xbb"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		d, err := readSOCKS(bufio.NewReader(bytes.NewReader(sent)), io.Discard, "secret")
		if host, _ := pattern.Host(d.Host); err == nil && (host != d.Host || !bytes.Contains(sent, []byte("\x06secret"))) {
			t.Errorf("%q got through to %v", sent, d)
		}
	})
}
