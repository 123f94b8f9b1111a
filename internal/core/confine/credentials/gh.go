package credentials

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/vcs/git"
)

const publicGitHub = "github.com"

// ghTokens are the variables that gh reads: two for GitHub itself, then two for a company's own server.
var ghTokens = []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}

// forwardGH passes gh's login as a variable, because gh keeps it in a keyring
// that the sandbox cannot reach.
func (f *Forwarded) forwardGH(ctx context.Context) {
	picked := f.request.Picked
	known := append(f.ghHosts(), picked["GH_HOST"])
	var hosts []string
	for _, endpoint := range f.request.Git.Endpoints() {
		host := ghHost(endpoint)
		if (host == publicGitHub || slices.Contains(known, host)) && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
			f.addGHToken(ctx, host, slices.Contains(known, host))
		}
	}
	if len(hosts) == 1 {
		f.Env["GH_HOST"] = hosts[0]
	}
}

// ghHost sees through the usual aliases of ssh, such as github.com-work and ssh.github.com.
func ghHost(endpoint git.Endpoint) string {
	alias := strings.TrimPrefix(endpoint.Host, "ssh.")
	if endpoint.Scheme == "ssh" && (alias == publicGitHub || strings.HasPrefix(alias, publicGitHub+"-")) {
		return publicGitHub
	}
	return endpoint.Host
}

// addGHToken passes on the user's own variable for a host, or else asks gh, if that is logged in.
func (f *Forwarded) addGHToken(ctx context.Context, host string, loggedIn bool) {
	names := ghTokens[2:]
	if host == publicGitHub || strings.HasSuffix(host, ".ghe.com") {
		names = ghTokens[:2]
	}
	for _, name := range names {
		f.addToken(name, f.request.Picked[name])
	}
	if f.Env[names[0]] != "" || f.Env[names[1]] != "" || !loggedIn {
		return
	}
	token, err := f.ask(ctx, "gh", "auth", "token", "--hostname", host)
	if err != nil {
		f.Notices = append(f.Notices, "gh gave no login for "+host+", so it has none in the sandbox; log in with gh again")
		return
	}
	f.addToken(names[0], strings.TrimSpace(token))
}

func (f *Forwarded) addToken(name, token string) {
	if token != "" {
		f.Env[name] = token
		f.Secrets = append(f.Secrets, token)
	}
}

// ghHosts lists the hosts that the user has logged in to: the top keys of hosts.yml.
func (f *Forwarded) ghHosts() []string {
	config := cmp.Or(f.request.Picked["XDG_CONFIG_HOME"], filepath.Join(f.request.Home, ".config"))
	dir := cmp.Or(f.request.Picked["GH_CONFIG_DIR"], filepath.Join(config, "gh"))
	var hosts []string
	for line := range strings.Lines(read(filepath.Join(dir, "hosts.yml"))) {
		if host, ok := strings.CutSuffix(strings.TrimRight(line, "\r\n"), ":"); ok && !strings.ContainsAny(host, " \t#") {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
