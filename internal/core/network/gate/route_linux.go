package gate

import (
	"net"
	"net/netip"
	"net/url"
	"slices"

	"golang.org/x/sys/unix"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/network/ledger"
	"tyba-sidecar/internal/core/network/pattern"
)

// trip is what is to become of a connection once it reaches the entrance.
type trip struct {
	to     pattern.Destination
	server *net.TCPConn // set if it has been dialled already
	own    bool         // the server is the session's, under its published port
	proxy  *url.URL     // set if the client is after the user's proxy
}

func (t *trip) abandon() {
	if t.server != nil {
		t.server.Close()
	}
}

func (g *Gate) carry(c *client, t *trip) {
	switch {
	case t.proxy != nil:
		c.via = t.proxy
		g.serveProxy(c, "")
	case t.server == nil:
		g.pass(c, t.to)
	default:
		if !t.own {
			defer g.track(c, t.to)()
		}
		g.relay(c, t.server, nil)
	}
}

// route decides on a connect call, whose thread waits meanwhile, so it never asks
// the user. With neither a trip nor an error, the connection stays in the session.
func (g *Gate) route(to netip.AddrPort) (*trip, error) {
	address, port := to.Addr(), int(to.Port())
	local := address.IsLoopback() || address.IsUnspecified() || address == ownAddress
	if local && g.isListening(to) {
		return nil, nil
	}
	g.listen()
	d, proxy := g.destination(address, port)
	switch {
	case proxy != nil:
		return &trip{proxy: proxy}, nil
	case local:
		return g.routeLocally(d), nil
	case d.Web() || g.Judge.Known(d).Allowed || g.Judge.Asks(d):
		return &trip{to: d}, nil // On the web, even a refusal is given in words.
	}
	g.Judge.Record(d, g.Judge.Known(d))
	return nil, unix.ECONNREFUSED
}

// destination names an address as the user would. It also returns the user's proxy, if that is what is there.
func (g *Gate) destination(address netip.Addr, port int) (pattern.Destination, *url.URL) {
	hosts := []string{pattern.Address(address)}
	if host, known := g.names.host(address); known {
		hosts = []string{host}
	} else if hosts[0] == pattern.Localhost {
		hosts = append(hosts, g.aliases()[address]...)
	} else {
		hosts = slices.Concat(g.aliases()[address], hosts)
	}
	for _, host := range hosts {
		d := pattern.Destination{Host: host, Port: port}
		if proxy := g.Proxies().at(d); proxy != nil || g.Judge.Known(d).Allowed {
			return d, proxy
		}
	}
	return pattern.Destination{Host: hosts[0], Port: port}, nil
}

// routeLocally is for a port of the loopback on which nothing in the session listens.
// It dials at once, so that a closed port is seen as closed by whoever waits for it to open.
func (g *Gate) routeLocally(d pattern.Destination) *trip {
	record, decision := g.readRecord(), g.Judge.Known(d)
	own := slices.ContainsFunc(record.Servers, func(s ledger.Server) bool { return s.Published == d.Port })
	hadServer := slices.ContainsFunc(record.Places, func(p ledger.Place) bool { return p.Port == d.Port })
	switch {
	case own:
		d.Host = pattern.Localhost
	case hadServer && decision.Reason != ledger.AllowedByUser:
		// While its own database restarts, a session must not write to the user's.
		return nil
	case !decision.Allowed:
		if machineListens(d.Port) {
			g.Judge.Record(d, decision)
		}
		return nil
	}
	server, err := g.dialDirectly(d)
	if err != nil {
		return nil
	}
	if !own {
		g.Judge.Record(d, decision)
	}
	return &trip{to: d, server: server, own: own}
}

// isListening reports whether the session has a server on a port. It looks in both
// families, or a client that tries ::1 first would miss a server on 127.0.0.1 and get the machine's.
func (g *Gate) isListening(at netip.AddrPort) bool {
	inside, err := g.listeners()
	if err != nil {
		return true // When in doubt, a connection stays inside.
	}
	accepts, err := inside.accepts(at.Port(), at.Addr(), loopback, netip.IPv6Loopback())
	return accepts || err != nil
}

// stampedRecord is the session's ledger, for as long as its file looks the same.
type stampedRecord struct {
	ledger.Record
	stamp store.Stamp
}

func (g *Gate) readRecord() ledger.Record {
	last := g.record.Load()
	// A server's entry also lapses when its host is killed, which changes no file.
	if last == nil || len(last.Servers) > 0 || !last.stamp.Fresh() {
		last = &stampedRecord{stamp: g.Judge.Book.Stamp()}
		last.Record, _ = g.Judge.Book.Read() // The judge refuses everything if it cannot be read.
		g.record.Store(last)
	}
	return last.Record
}

func (g *Gate) findListeners(port int) ([]listener, error) {
	inside, err := g.listeners()
	if err != nil {
		return nil, err
	}
	return inside.find(port)
}
