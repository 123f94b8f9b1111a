package credentials

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tyba-sidecar/internal/core/vcs/git"
)

// SigningNotice says what becomes of signed commits in a sandbox that has no
// credentials. It is empty if the user does not sign commits.
func SigningNotice(entries []git.Entry) string {
	if !git.Config(entries).Bool("commit.gpgsign") {
		return ""
	}
	return "you sign your commits and the sandbox has no access to your key, so `git commit` will fail in it; " +
		"run `tyba-sidecar repo update --credentials` to let this repository's sessions sign"
}

func (f *Forwarded) forwardSigning(ctx context.Context) {
	config := git.Config(f.request.Git)
	key := config.Get("user.signingkey")
	if key == "" && !config.Bool("commit.gpgsign") && !config.Bool("tag.gpgsign") {
		return
	}
	var problem string
	switch format := config.Get("gpg.format"); format {
	case "ssh":
		f.addPublicKey(f.expand(f.request.Checkout, key))
		if !f.hasAgent {
			problem = "no ssh-agent is running; start one and add your signing key with `ssh-add`"
		}
	case "", "openpgp":
		program := cmp.Or(config.Get("gpg.openpgp.program"), config.Get("gpg.program"), "gpg")
		if !f.forwardGPG(ctx, program, cmp.Or(key, config.Get("user.email"))) {
			problem = "gpg has no agent or no such key; check that `git commit -S` works in the checkout"
		}
	default:
		problem = "only ssh and OpenPGP keys can be forwarded; sign the commits in the checkout"
	}
	if problem != "" {
		f.Notices = append(f.Notices, "signing will fail in the sandbox: "+problem)
	}
}

// forwardGPG adds the public key and gpg-agent's extra socket, which signs but
// never exports a key. It reports whether both were found.
func (f *Forwarded) forwardGPG(ctx context.Context, program, key string) bool {
	public, _ := f.ask(ctx, program, "--batch", "--export", "--", key) // a failure exports nothing
	if public == "" {
		return false
	}
	if _, err := f.ask(ctx, "gpgconf", "--launch", "gpg-agent"); err != nil {
		return false
	}
	socket, err := f.ask(ctx, "gpgconf", "--list-dirs", "agent-extra-socket")
	if err != nil {
		return false
	}
	dir := filepath.Join(f.request.Home, ".gnupg")
	f.addFile(filepath.Join(dir, "pubring.gpg"), public)
	f.addFile(filepath.Join(dir, "gpg.conf"), "no-autostart\nno-permission-warning\n")
	// gpg looks in the second place if another mount has made its parent.
	for _, place := range []string{dir, fmt.Sprintf("/run/user/%d/gnupg", os.Getuid())} {
		f.addMount(filepath.Join(place, "S.gpg-agent"), strings.TrimSpace(socket))
	}
	return true
}
