//go:build agents

package agents

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"tyba-sidecar/internal/testenv"
)

// renew is a token endpoint.
func renew(accessToken string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/token") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, encode(obj{
			"access_token": accessToken, "refresh_token": "second", "expires_in": 3600, "scope": "user:inference", "account": obj{"uuid": "me"},
		}))
	}
}

func TestCodexRefreshesTheUsersLogin(t *testing.T) {
	token := func(expiry time.Duration) string {
		claims := encode(obj{"exp": time.Now().Add(expiry).Unix(), "https://api.openai.com/auth": obj{"chatgpt_account_id": "me"}})
		return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".x"
	}
	expired, fresh := token(-time.Hour), token(time.Hour)
	server := httptest.NewServer(renew(fresh))
	defer server.Close()
	u := newUser(t)
	installCodex(u)
	u.export("CODEX_REFRESH_TOKEN_URL_OVERRIDE=" + server.URL + "/token")
	u.write(".codex/auth.json", encode(obj{
		"last_refresh": "2020-01-01T00:00:00Z",
		"tokens":       obj{"id_token": expired, "access_token": expired, "refresh_token": "first", "account_id": "me"},
	}))
	u.ask("start", "work", "codex", "hello")
	u.expect("the request", u.provider.lastTurn().header, fresh)
	u.expect("the user's login", u.read(".codex/auth.json"), fresh, "second", "!2020")
}

// Claude's token endpoint cannot be moved, so the mock poses as the user's proxy.
func TestClaudeRefreshesTheUsersLogin(t *testing.T) {
	u := newUser(t)
	installClaude(u)
	u.write(".claude/.credentials.json", claudeLogin("1"))
	u.write(".claude.json", `{"hasCompletedOnboarding":true,"oauthAccount":{"accountUuid":"me"}}`)
	u.export("HTTPS_PROXY="+u.proxy("platform.claude.com", renew("fresh-token")), "NO_PROXY=127.0.0.1")
	u.ask("start", "work", "claude", "hello")
	u.expect("the request", u.provider.lastTurn().header, "fresh-token")
	u.expect("the user's login", u.read(".claude/.credentials.json"), "fresh-token", "second")
}

// proxy returns a proxy that leads name to handler and nowhere else, under a
// certificate that the user trusts.
func (u *user) proxy(name string, handler http.Handler) string {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testenv.Must(u.T, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	testenv.Must(u.T, err)
	u.write("certs/proxy.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	u.export("NODE_EXTRA_CA_CERTS=$HOME/certs/proxy.pem", "SSL_CERT_FILE=$HOME/certs/proxy.pem")

	site := httptest.NewUnstartedServer(handler)
	site.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	site.StartTLS()
	u.T.Cleanup(site.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != name+":443" {
			http.NotFound(w, r)
			return
		}
		inner, err := net.Dial("tcp", site.Listener.Addr().String())
		if err != nil {
			return
		}
		defer inner.Close()
		outer, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer outer.Close()
		_, _ = io.WriteString(outer, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(outer, inner) }()
		_, _ = io.Copy(inner, outer)
	}))
	u.T.Cleanup(proxy.Close)
	return proxy.URL
}
