package credentials

import (
	"io"
	"net"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/vcs/git"
)

const (
	loginSocket = "git"
	maxQuestion = 64 << 10
)

// forwardHelpers answers git inside from the user's own credential helpers.
func (f *Forwarded) forwardHelpers() error {
	f.configure("credential.helper", "") // This clears the system's helpers, which would run inside.
	f.configure("credential.helper", "!"+f.helperCommand(loginSocket))
	return f.serve(loginSocket, f.answerLogin)
}

// answerLogin says nothing if the helpers have no login, or the host is not the repository's.
func (f *Forwarded) answerLogin(conn net.Conn) {
	raw, _ := io.ReadAll(io.LimitReader(conn, maxQuestion)) // A part is judged as the whole would be.
	question := only(string(raw), "protocol", "host", "path", "username")
	// Some helpers take a CR for the end of a line.
	if strings.ContainsAny(question, "\r\x00") || !slices.Contains(f.loginSites(), only(question, "protocol")+only(question, "host")) {
		return
	}
	cmd := f.outside(f.open, "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "git", "credential", "fill")
	cmd.Stdin = strings.NewReader(question)
	if login, err := cmd.Output(); err == nil {
		_, _ = io.WriteString(conn, only(string(login), "username", "password", "password_expiry_utc"))
	}
}

// loginSites lists where a login may be used, in git's credential format.
// Helpers also hold other sites' logins, mail passwords and passphrases.
func (f *Forwarded) loginSites() (sites []string) {
	add := func(scheme, host string) { sites = append(sites, "protocol="+scheme+"\nhost="+host+"\n") }
	for _, endpoint := range f.request.Git.Endpoints() {
		switch {
		case !strings.HasPrefix(endpoint.Scheme, "http"):
			add("https", endpoint.Host) // Dependencies and LFS on the same server come over HTTPS.
		case endpoint.Port != "":
			add(endpoint.Scheme, net.JoinHostPort(endpoint.Host, endpoint.Port))
		default:
			add(endpoint.Scheme, endpoint.Host)
		}
	}
	for _, host := range f.request.Registries {
		add("https", host)
	}
	return sites
}

// only keeps the lines of git's credential format that set one of the keys.
func only(lines string, keys ...string) string {
	var kept strings.Builder
	for line := range strings.Lines(lines) {
		if key, _, _ := strings.Cut(line, "="); slices.Contains(keys, key) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// OwnLogins is git's configuration without the secrets that are not for the repository's own servers.
func OwnLogins(config git.Config) git.Config {
	endpoints := config.Endpoints()
	return slices.DeleteFunc(slices.Clone(config), func(entry git.Entry) bool {
		if !entry.Secret() {
			return false
		}
		// A setting for one server names it between its section and its name, as in http.URL.extraHeader.
		first, last := strings.IndexByte(entry.Key, '.'), strings.LastIndexByte(entry.Key, '.')
		site, ok := git.ParseEndpoint(entry.Key[min(first+1, last):last])
		return !ok || !slices.ContainsFunc(endpoints, func(own git.Endpoint) bool { return own.Host == site.Host })
	})
}
