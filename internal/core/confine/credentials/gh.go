package credentials

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

var ghTokens = []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}

// forwardGH passes gh's login as a variable, because gh keeps it in a keyring
// that the sandbox cannot reach.
func (f *Forwarded) forwardGH(ctx context.Context) {
	picked := f.request.Picked
	for _, name := range ghTokens {
		f.addToken(name, picked[name])
	}
	hosts := f.ghHosts()
	for _, host := range hosts {
		name := "GH_ENTERPRISE_TOKEN"
		if host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
			name = "GH_TOKEN"
		}
		if f.Env[name] != "" {
			continue
		}
		if token, err := f.ask(ctx, "gh", "auth", "token", "--hostname", host); err == nil {
			f.addToken(name, strings.TrimSpace(token))
		} else {
			f.Notices = append(f.Notices, fmt.Sprintf("gh gave no login for %s, so it has none in the sandbox; check `gh auth status`", host))
		}
	}
	if host := picked["GH_HOST"]; host != "" {
		f.Env["GH_HOST"] = host
	} else if len(hosts) == 1 { // gh's own default
		f.Env["GH_HOST"] = hosts[0]
	}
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
