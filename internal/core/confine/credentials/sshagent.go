package credentials

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"tyba-sidecar/internal/core/data/store"
)

// sessionBind is the extension by which ssh 8.9 and later proves to an agent
// which server it is talking to. OpenSSH's PROTOCOL.agent describes it.
const sessionBind = "session-bind@openssh.com"

var errNotGranted = errors.New("the session may use ssh keys only to log in to the repository's remotes")

// guardAgent serves a stand-in for the agent at socket, and returns the stand-in's
// path. That is empty if there is no such agent.
func (f *Forwarded) guardAgent(socket string) (string, error) {
	if info, err := os.Stat(socket); err != nil || info.Mode()&fs.ModeSocket == 0 || !filepath.IsAbs(socket) {
		return "", nil
	}
	f.agents++
	name := "ssh" + strconv.Itoa(f.agents)
	return filepath.Join(f.dir, name), f.serve(name, func(conn net.Conn) {
		upstream, err := store.Dial(socket)
		if err != nil {
			return
		}
		defer upstream.Close()
		// It returns when the sandbox's ssh hangs up.
		_ = agent.ServeAgent(&guardedAgent{users: agent.NewClient(upstream), hostKeys: f.hostKeys}, conn)
	})
}

// guardedAgent is one connection to the user's agent. It lists the keys, and
// signs nothing but a login to a server that has one of hostKeys.
type guardedAgent struct {
	users    agent.ExtendedAgent
	hostKeys func() []ssh.PublicKey
	session  []byte // the id of the ssh connection, once its server is proven to be a remote's
}

func (a *guardedAgent) List() ([]*agent.Key, error) { return a.users.List() }

func (a *guardedAgent) Extension(kind string, contents []byte) ([]byte, error) {
	if kind != sessionBind {
		return nil, agent.ErrExtensionUnsupported
	}
	a.session = nil
	var bind struct {
		HostKey, Session, Signature []byte
		Forwarding                  bool
	}
	var signature ssh.Signature
	if err := ssh.Unmarshal(contents, &bind); err != nil {
		return nil, err
	}
	hostKey, err := ssh.ParsePublicKey(bind.HostKey)
	if err = errors.Join(err, ssh.Unmarshal(bind.Signature, &signature)); err != nil {
		return nil, err
	}
	if bind.Forwarding || !a.isRemote(hostKey) || hostKey.Verify(bind.Session, &signature) != nil {
		return nil, errNotGranted
	}
	a.session = bind.Session
	// The user's agent needs it too, for keys that the user has limited to some servers.
	return a.users.Extension(kind, contents)
}

func (a *guardedAgent) isRemote(key ssh.PublicKey) bool {
	candidates := []ssh.PublicKey{key}
	if certificate, ok := key.(*ssh.Certificate); ok {
		candidates = append(candidates, certificate.Key)
	}
	return slices.ContainsFunc(a.hostKeys(), func(known ssh.PublicKey) bool {
		return slices.ContainsFunc(candidates, func(key ssh.PublicKey) bool { return bytes.Equal(known.Marshal(), key.Marshal()) })
	})
}

func (a *guardedAgent) SignWithFlags(key ssh.PublicKey, data []byte, flags agent.SignatureFlags) (*ssh.Signature, error) {
	const userAuthRequest = 50 // RFC 4252, section 7
	login := ssh.Marshal(struct {
		Session []byte
		Type    byte
	}{a.session, userAuthRequest})
	if len(a.session) == 0 || !bytes.HasPrefix(data, login) {
		return nil, errNotGranted
	}
	return a.users.SignWithFlags(key, data, flags)
}

func (a *guardedAgent) Sign(key ssh.PublicKey, data []byte) (*ssh.Signature, error) {
	return a.SignWithFlags(key, data, 0)
}

func (*guardedAgent) Add(agent.AddedKey) error       { return errNotGranted }
func (*guardedAgent) Remove(ssh.PublicKey) error     { return errNotGranted }
func (*guardedAgent) RemoveAll() error               { return errNotGranted }
func (*guardedAgent) Lock([]byte) error              { return errNotGranted }
func (*guardedAgent) Unlock([]byte) error            { return errNotGranted }
func (*guardedAgent) Signers() ([]ssh.Signer, error) { return nil, errNotGranted }

// remoteHostKeys asks the user's ssh how it would recognise each remote's server.
func (f *Forwarded) remoteHostKeys() (keys []ssh.PublicKey) {
	for _, endpoint := range f.request.Git.Endpoints() {
		argv := append([]string{"ssh"}, SSHQuery(f.request.Home)...)
		if endpoint.Scheme == "ssh" && endpoint.Port != "" {
			argv = append(argv, "-p", endpoint.Port)
		}
		resolved, _ := f.ask(f.open, append(argv, "--", endpoint.Host)...) // A host that ssh refuses has no key.
		keys = append(keys, f.knownKeys(SSHSettings(resolved))...)
	}
	return keys
}

// knownKeys returns the keys that the user's known hosts have for the server that ssh's settings describe.
func (f *Forwarded) knownKeys(settings map[string]string) (keys []ssh.PublicKey) {
	name := settings["hostname"]
	if settings["port"] != "22" {
		name = "[" + name + "]:" + settings["port"]
	}
	files := strings.Fields(settings["userknownhostsfile"] + " " + settings["globalknownhostsfile"])
	for _, file := range append(files, "~/.ssh/known_hosts") {
		lines, _ := f.ask(f.open, "ssh-keygen", "-F", cmp.Or(settings["hostkeyalias"], name), "-f", f.expand("/", file))
		for line := range strings.Lines(lines) {
			// An authority's key would vouch for every server that it has certified.
			if marker, _, key, _, _, err := ssh.ParseKnownHosts([]byte(line)); err == nil && marker == "" {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
