package git

import (
	"net/url"
	"slices"
	"strings"
)

// Endpoint is a server that holds one of the repository's remotes.
type Endpoint struct {
	Scheme string // https, http, ssh or git
	User   string // only for ssh
	Host   string // in lower case; for ssh it may be an alias of the user's ssh configuration
	Port   string // empty for the default
}

// Endpoints lists the servers of the repository's remotes, submodules and LFS
// store, after git's rewriting of URLs. Local paths are left out.
func (c Config) Endpoints() (endpoints []Endpoint) {
	for _, entry := range c {
		section, _, _ := strings.Cut(entry.Key, ".")
		name := entry.Key[strings.LastIndexByte(entry.Key, '.')+1:]
		if !slices.Contains([]string{"remote", "submodule", "lfs"}, section) ||
			!slices.Contains([]string{"url", "pushurl", "lfsurl"}, name) {
			continue
		}
		for _, rule := range []string{".insteadof", ".pushinsteadof"} {
			endpoint, ok := ParseEndpoint(c.rewrite(entry.Value, rule))
			if ok && !slices.Contains(endpoints, endpoint) {
				endpoints = append(endpoints, endpoint)
			}
		}
	}
	return endpoints
}

// rewrite applies the longest matching url.BASE.insteadOf, or its twin for pushes.
func (c Config) rewrite(address, rule string) string {
	rewritten, longest := address, 0
	for _, entry := range c {
		base, isRule := strings.CutSuffix(strings.TrimPrefix(entry.Key, "url."), rule)
		if rest, matches := strings.CutPrefix(address, entry.Value); isRule && matches && len(entry.Value) > longest {
			rewritten, longest = base+rest, len(entry.Value)
		}
	}
	if longest == 0 && rule != ".insteadof" {
		return c.rewrite(address, ".insteadof")
	}
	return rewritten
}

// ParseEndpoint reads a URL as git does, also in the form USER@HOST:PATH.
func ParseEndpoint(address string) (Endpoint, bool) {
	if !strings.Contains(address, "://") {
		server, _, found := strings.Cut(address, ":")
		if !found || strings.Contains(server, "/") {
			return Endpoint{}, false
		}
		address = "ssh://" + server
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Hostname()[0] == '-' {
		return Endpoint{}, false
	}
	endpoint := Endpoint{Scheme: parsed.Scheme, Host: strings.ToLower(parsed.Hostname()), Port: parsed.Port()}
	if strings.Contains(parsed.Scheme, "ssh") {
		endpoint.Scheme, endpoint.User = "ssh", parsed.User.Username()
	}
	return endpoint, true
}
