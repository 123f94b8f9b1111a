// Package pattern reads the ways in which a user names hosts, and matches
// destinations against them. It never looks a name up.
package pattern

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Localhost is the one name of the machine's loopback, however it was written.
const Localhost = "localhost"

// The ports that a pattern without a port stands for.
const (
	HTTP  = 80
	HTTPS = 443
)

// Destination is where a connection is to go. Its host has been through Host.
type Destination struct {
	Host string
	Port int
}

func (d Destination) String() string { return net.JoinHostPort(d.Host, strconv.Itoa(d.Port)) }

// Web reports whether the port is one on which many names share an address.
func (d Destination) Web() bool { return d.Port == HTTP || d.Port == HTTPS }

// Pattern returns the pattern that a user means by allowing the destination.
func (d Destination) Pattern() Pattern {
	if d.Web() && d.Host != Localhost {
		return Pattern{Host: d.Host}
	}
	return Pattern{Host: d.Host, Port: d.Port}
}

// Pattern is a set of destinations.
type Pattern struct {
	Host     string
	Wildcard bool // it stands for the names beneath Host, at any depth, and not for Host itself
	Port     int  // 0 stands for 80 and 443
}

// Matches reports whether the destination is in the set.
func (p Pattern) Matches(d Destination) bool {
	if p.Port != d.Port && (p.Port != 0 || !d.Web()) {
		return false
	}
	return p.Names(d.Host)
}

// Names reports whether the pattern covers the host, on whichever port.
func (p Pattern) Names(host string) bool {
	if p.Wildcard {
		return strings.HasSuffix(host, "."+p.Host)
	}
	return host == p.Host
}

// String returns the text that Parse reads as p.
func (p Pattern) String() string {
	host := p.Host
	if p.Wildcard {
		host = "*." + host
	}
	if p.Port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(p.Port))
}

// MarshalText stores a pattern as the user would write it.
func (p Pattern) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText is Parse, for records and settings.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	*p, err = Parse(string(text))
	return err
}

// Parse reads HOST, *.DOMAIN or an IP address, each with an optional :PORT. Its
// error quotes the text, and says what to write instead.
func Parse(text string) (Pattern, error) {
	p, problem := parse(strings.TrimSpace(text))
	if problem != "" {
		return Pattern{}, fmt.Errorf("%q is not a host: %s", text, problem)
	}
	return p, nil
}

func parse(text string) (p Pattern, problem string) {
	switch {
	case text == "":
		return p, "write a name such as api.example.com, *.example.com or localhost:9200"
	case strings.Contains(text, "://"):
		return p, "write the name alone, as in api.example.com, without the rest of the URL"
	case strings.ContainsAny(text, "/@"):
		return p, "write one name or address, without a path, a login or a range"
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host = text
	} else if p.Port, err = strconv.Atoi(port); err != nil || p.Port < 1 || p.Port > 65535 {
		return p, "a port is a number from 1 to 65535"
	}
	if host == "*" {
		return p, "to allow every host, open the network instead"
	}
	host, p.Wildcard = strings.CutPrefix(host, "*.")
	if strings.Contains(host, "*") {
		return p, "a * can only stand first, as in *.example.com"
	}
	var valid bool
	if p.Host, valid = Host(host); !valid {
		return p, "a name has only letters, digits, hyphens and dots, and an international one is written in its xn-- form"
	}
	if _, err := netip.ParseAddr(p.Host); p.Wildcard && (err == nil || p.Host == Localhost) {
		return p, "a * can only stand before a domain, as in *.example.com"
	}
	return p, ""
}

// Host returns the one spelling of a name or an address, and whether it is one.
func Host(text string) (host string, valid bool) {
	if inner, bracketed := strings.CutPrefix(text, "["); bracketed && strings.Contains(text, ":") {
		text = strings.TrimSuffix(inner, "]")
	}
	if address, err := netip.ParseAddr(text); err == nil {
		return Address(address), address.Zone() == ""
	}
	text = strings.TrimSuffix(text, ".")
	if !isName(text) {
		return "", false
	}
	host = strings.ToLower(text)
	if strings.HasSuffix(host, "."+Localhost) {
		return Localhost, true
	}
	return host, true
}

// Address is Host for an address. Of the loopback addresses, only those that
// the name localhost leads to are called so.
func Address(address netip.Addr) string {
	address = address.Unmap()
	if address.IsUnspecified() || address == netip.IPv6Loopback() || address == netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
		return Localhost
	}
	return address.String()
}

func isName(text string) bool {
	const (
		longestName  = 253
		longestLabel = 63
		letters      = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	)
	var last string
	for last = range strings.SplitSeq(text, ".") {
		if last == "" || len(last) > longestLabel || strings.Trim(last, letters) != "" {
			return false
		}
	}
	// Resolvers read 127.1 and 0x7f000001 as addresses, so neither may pass for a name.
	numeric := strings.Trim(last, "0123456789") == "" || strings.HasPrefix(strings.ToLower(last), "0x")
	return len(text) <= longestName && !numeric
}
