package gate

import (
	"context"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"

	"tyba-sidecar/internal/core/network/pattern"
)

const dnsPort = 53

// Every name gets a stand-in address without being looked up. That happens only
// when a connection to it is allowed, so a question carries nothing out. The
// range is one that RFC 2544 keeps off the internet.
var (
	ownAddress = netip.AddrFrom4([4]byte{198, 18, 0, 1})
	standIns   = netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 19, 0, 0}), 16)
)

// names remembers which address stands for which name. When they run out, the oldest are used again.
type names struct {
	mu        sync.Mutex
	addresses map[string]netip.Addr
	hosts     map[netip.Addr]string
	last      netip.Addr
}

func (n *names) address(host string) netip.Addr {
	n.mu.Lock()
	defer n.mu.Unlock()
	if address, known := n.addresses[host]; known {
		return address
	}
	if n.hosts == nil {
		n.addresses, n.hosts = map[string]netip.Addr{}, map[netip.Addr]string{}
	}
	if n.last = n.last.Next(); !standIns.Contains(n.last) {
		n.last = standIns.Addr().Next()
	}
	delete(n.addresses, n.hosts[n.last])
	n.addresses[host], n.hosts[n.last] = n.last, host
	return n.last
}

func (n *names) host(address netip.Addr) (host string, known bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	host, known = n.hosts[address]
	return host, known
}

// readAliases lists the names that /etc/hosts gives each address. Programs find those without asking the gate.
func readAliases() map[netip.Addr][]string {
	hosts := map[netip.Addr][]string{}
	content, _ := os.ReadFile("/etc/hosts") // Without one there are none.
	for line := range strings.Lines(string(content)) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		address, _ := netip.ParseAddr(words[0]) // No connection is to an address that is not valid.
		for _, word := range words[1:] {
			if host, valid := pattern.Host(word); valid {
				hosts[address] = append(hosts[address], host)
			}
		}
	}
	return hosts
}

func (g *Gate) answerNames(conn net.PacketConn) {
	lookups := make(chan struct{}, 64) // It bounds what a flood of questions can take.
	for {
		query := make([]byte, 512)
		n, from, err := conn.ReadFrom(query)
		if err != nil {
			return
		}
		lookups <- struct{}{}
		go func() {
			defer func() { <-lookups }()
			if answer, err := g.answerName(query[:n]); err == nil {
				_, _ = conn.WriteTo(answer, from) // The resolver asks again.
			}
		}()
	}
}

func (g *Gate) answerName(query []byte) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	reply := dnsmessage.Message{
		Header: dnsmessage.Header{
			ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
		},
		Questions: []dnsmessage.Question{question},
	}
	host, valid := pattern.Host(question.Name.String())
	if !valid || question.Type == dnsmessage.TypePTR {
		reply.RCode = dnsmessage.RCodeNameError
		return reply.Pack()
	}
	for _, body := range g.resources(host, question.Type) {
		about := dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 60}
		reply.Answers = append(reply.Answers, dnsmessage.Resource{Header: about, Body: body})
	}
	return reply.Pack()
}

func (g *Gate) resources(host string, kind dnsmessage.Type) []dnsmessage.ResourceBody {
	machine, _ := os.Hostname() // Servers bind to the address of this name.
	local := host == pattern.Localhost || strings.EqualFold(host, machine)
	switch {
	case kind == dnsmessage.TypeA && local:
		return []dnsmessage.ResourceBody{&dnsmessage.AResource{A: loopback.As4()}}
	case kind == dnsmessage.TypeA:
		return []dnsmessage.ResourceBody{&dnsmessage.AResource{A: g.names.address(host).As4()}}
	case kind == dnsmessage.TypeAAAA && host == pattern.Localhost:
		return []dnsmessage.ResourceBody{&dnsmessage.AAAAResource{AAAA: netip.IPv6Loopback().As16()}}
	case kind == dnsmessage.TypeSRV || kind == dnsmessage.TypeTXT:
		return g.lookUpService(host, kind)
	}
	return nil
}

// lookUpService passes on the records by which MongoDB's clients find their servers, for an allowed host.
func (g *Gate) lookUpService(host string, kind dnsmessage.Type) (bodies []dnsmessage.ResourceBody) {
	if g.listen(); !g.Judge.Names(strings.TrimPrefix(host, "_mongodb._tcp.")) {
		return nil
	}
	ctx, cancel := context.WithTimeout(g.ctx, dialTimeout)
	defer cancel()
	// A failure gives no records, which is what the client is then told.
	if kind == dnsmessage.TypeTXT {
		texts, _ := net.DefaultResolver.LookupTXT(ctx, host+".")
		for _, text := range texts {
			bodies = append(bodies, &dnsmessage.TXTResource{TXT: []string{text}})
		}
		return bodies
	}
	_, services, _ := net.DefaultResolver.LookupSRV(ctx, "", "", host+".")
	for _, s := range services {
		if target, err := dnsmessage.NewName(s.Target); err == nil {
			bodies = append(bodies, &dnsmessage.SRVResource{Priority: s.Priority, Weight: s.Weight, Port: s.Port, Target: target})
		}
	}
	return bodies
}
