package credentials

import (
	"crypto/ed25519"
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/testenv"
)

// sshServer accepts every key on a loopback port, and returns that port and its line of known_hosts.
func sshServer(t *testing.T) (port, known string) {
	_, private, _ := ed25519.GenerateKey(nil)
	hostKey, err := ssh.NewSignerFromKey(private)
	testenv.Must(t, err)
	config := &ssh.ServerConfig{PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) { return nil, nil }}
	config.AddHostKey(hostKey)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if _, channels, requests, err := ssh.NewServerConn(conn, config); err == nil {
				go ssh.DiscardRequests(requests)
				if channel := <-channels; channel != nil {
					_ = channel.Reject(ssh.Prohibited, "you are logged in")
				}
			}
		}
	}()
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return port, knownhosts.Line([]string{listener.Addr().String()}, hostKey.PublicKey()) + "\n"
}

func TestTheAgentLogsInToTheRemotesAlone(t *testing.T) {
	remote, remoteLine := sshServer(t)
	other, otherLine := sshServer(t)
	request := newRequest(t, map[string]string{
		".ssh/known_hosts": remoteLine + otherLine,
		".ssh/config":      "Host work\nHostName 127.0.0.1\nPort " + remote + "\n",
	})
	socket := filepath.Join(request.Home, "agent")
	users := exec.Command("ssh-agent", "-D", "-a", socket)
	testenv.Must(t, users.Start())
	t.Cleanup(func() { _ = errors.Join(users.Process.Kill(), users.Wait()) })
	testenv.Eventually(t, "the agent listens", func() bool { return store.Exists(socket) })
	run(t, request, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", request.Home+"/key")
	run(t, request, "env", "SSH_AUTH_SOCK="+socket, "ssh-add", request.Home+"/key")

	request.Dir, request.Picked["SSH_AUTH_SOCK"] = request.Home+"/sockets", socket
	request.Git = settings("remote.origin.url=git@work:app.git")
	guard := filepath.Join(forward(t, request).dir, "ssh1")
	for port, want := range map[string]string{remote: "you are logged in", other: "Permission denied"} {
		out, _ := exec.Command("ssh", "-F", "none", "-o", "BatchMode=yes", "-o", "IdentityAgent="+guard, "-o", "IdentityFile=none",
			"-o", "UserKnownHostsFile="+request.Home+"/.ssh/known_hosts", "-p", port, "127.0.0.1", "true").CombinedOutput()
		testenv.Contains(t, string(out), want)
	}
}
