package gate

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/network/pattern"
)

// origin is the server that a client's requests go to at present.
type origin struct {
	*net.TCPConn
	to       pattern.Destination
	proxy    *url.URL // set if the connection is to an HTTP proxy, which wants whole URLs
	answered chan struct{}
	dropped  atomic.Bool
}

// passHTTP checks every request of a connection, since each can name another
// host. Without a destination, the gate is being used as a proxy, and each names its own.
func (g *Gate) passHTTP(c *client, fixed *pattern.Destination) {
	req, err := readRequest(c.reader)
	g.serveHTTP(c, fixed, req, err)
}

// serveHTTP is passHTTP once the first request has been read.
func (g *Gate) serveHTTP(c *client, fixed *pattern.Destination, req *request, err error) {
	var server *origin
	defer func() { server.drop() }()
	for ; err == nil; req, err = readRequest(c.reader) {
		var d pattern.Destination
		if d, err = g.admitRequest(req, fixed); err != nil {
			break
		}
		fresh := server == nil || server.to != d
		if fresh {
			server.drop()
			if server, err = g.dialOrigin(c, d); err != nil {
				break
			}
			defer g.track(c, d)()
		}
		// Another protocol, such as HTTP/2, could name other hosts where the gate does not see it.
		upgrade := fresh && strings.EqualFold(req.value("Upgrade"), "websocket")
		if !upgrade {
			req.drop("Upgrade")
		}
		server.address(req)
		if req.send(server, c.reader) != nil {
			err = io.EOF // A server may refuse a body by closing. Its answer says why.
		}
		if upgrade && switchesProtocol(c, server) {
			g.relay(c, server.TCPConn, nil)
			return
		}
		if fresh {
			go server.answer(c)
		}
		if err != nil {
			break
		}
	}
	if !errors.Is(err, io.EOF) {
		server.drop()
		explain(c, err)
	} else if server != nil {
		_ = server.CloseWrite() // It may have closed first.
		select {
		case <-server.answered:
		case <-g.ctx.Done():
		}
	}
}

func (g *Gate) admitRequest(req *request, fixed *pattern.Destination) (d pattern.Destination, err error) {
	if fixed != nil {
		d = *fixed
	} else if authority, _ := req.absolute(); strings.HasPrefix(req.target, "http://") {
		d, err = parseDestination(authority, pattern.HTTP)
	} else {
		err = errBadRequest
	}
	if err == nil {
		err = g.admit(d)
	}
	for _, name := range req.names() {
		if err == nil && d.Web() {
			err = g.admitName(d, name)
		}
	}
	return d, err
}

// dialOrigin sends plain HTTP to the user's proxy as it is, since many allow CONNECT to port 443 alone.
func (g *Gate) dialOrigin(c *client, d pattern.Destination) (*origin, error) {
	o := &origin{to: d, answered: make(chan struct{})}
	var err error
	if proxy := cmp.Or(c.via, g.Proxies().forDestination(d, true)); proxy != nil && proxy.Scheme == "http" {
		o.proxy = proxy
		o.TCPConn, err = g.dialProxy(proxy, d)
	} else {
		o.TCPConn, err = g.dial(d, c.via)
	}
	if err != nil {
		return nil, err
	}
	return o, nil
}

// address puts a request in the form that this server expects.
func (o *origin) address(req *request) {
	req.drop("Proxy-Authorization")
	req.drop("Proxy-Connection")
	_, req.target = req.absolute()
	if o.proxy != nil {
		req.target = "http://" + strings.TrimSuffix(o.to.String(), ":80") + "/" + strings.TrimPrefix(req.target, "/")
		req.headers = append(req.headers, authorization(o.proxy)...)
	}
}

// answer copies the server's responses, and then ends the client's connection, unless that has moved on.
func (o *origin) answer(c *client) {
	defer close(o.answered)
	err := drain(c.TCPConn, o.TCPConn)
	switch {
	case o.dropped.Load():
	case err == nil:
		_ = c.CloseWrite() // The client may have gone.
	default:
		reset(c.TCPConn)
	}
}

func (o *origin) drop() {
	if o != nil {
		o.dropped.Store(true)
		o.Close()
	}
}

// switchesProtocol passes on the start of a response, and reports whether it accepts an upgrade.
func switchesProtocol(c *client, server *origin) bool {
	const accepted = "HTTP/1.1 101"
	start := make([]byte, len(accepted))
	n, _ := io.ReadFull(server, start) // A failure shows again to whoever copies the rest.
	_, err := c.Write(start[:n])
	return err == nil && string(start) == accepted
}

// explain answers a request that cannot be passed on, in words that end up in the client's own message.
func explain(c *client, err error) {
	status, body := "502 Bad Gateway", "tyba-sidecar: "+err.Error()+"\n"
	if refused, ok := errors.AsType[refusal](err); ok {
		status = "403 Forbidden (this session may not reach " + refused.to.String() + ")"
		body += "Outside the session, " + api.ActionAllowHost.With(api.Ref{}, refused.to.Pattern().String()).String() + ".\n"
	} else if errors.Is(err, errBadRequest) {
		status = "400 Bad Request"
	}
	fmt.Fprintf(c, "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s",
		status, len(body), body)
	// Closing with a body unread would reset the connection, and lose the explanation.
	if errors.Join(c.CloseWrite(), c.SetReadDeadline(time.Now().Add(lastWords))) == nil {
		_, _ = io.Copy(io.Discard, c.TCPConn)
	}
}
