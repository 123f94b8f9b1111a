package credentials

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"tyba-sidecar/internal/core/text"
	"tyba-sidecar/internal/core/vcs/git"
)

// The user's own program signs, outside the sandbox. Forwarding an agent would
// instead let the sandbox log in with the key, or decrypt with it.

const (
	signerSocket = "signer"
	// keyring is a folder in HOME with the public key. In ~/.gnupg, a keybox that a command has made would hide it.
	keyring    = ".git-signers"
	maxPayload = 16 << 20
)

// signed is the answer to a request for a signature.
type signed struct {
	Signature string
	Said      string // the program's stderr, in which git looks for gpg's status
	Failure   string
}

// Signs reports whether the user's git signs every commit.
func Signs(config git.Config) bool { return config.Bool("commit.gpgsign") }

// signer is how the user's git signs.
type signer struct {
	format   string // openpgp, x509 or ssh
	program  string
	verifier string // the program that verifies signatures in the sandbox
	key      string
}

func signerOf(config git.Config) signer {
	s := signer{format: cmp.Or(config.Get("gpg.format"), "openpgp"), key: config.Get("user.signingkey")}
	s.verifier = map[string]string{"openpgp": "gpg", "x509": "gpgsm", "ssh": "ssh-keygen"}[s.format]
	s.program = config.Get("gpg." + s.format + ".program")
	if s.format == "openpgp" {
		s.program = cmp.Or(s.program, config.Get("gpg.program"))
	}
	s.program = cmp.Or(s.program, s.verifier)
	if s.format != "ssh" {
		s.key = cmp.Or(s.key, config.Get("user.email"))
	}
	return s
}

func (f *Forwarded) forwardSigning(ctx context.Context) error {
	config := f.request.Git
	if config.Get("user.signingkey") == "" && !Signs(config) && !config.Bool("tag.gpgsign") {
		return nil
	}
	s := signerOf(config)
	if s.format == "openpgp" {
		f.addPublicGPGKey(ctx, s)
	} else if s.format == "ssh" && s.key == "" {
		f.configure("user.signingkey", "chosen-outside") // Git would otherwise ask an agent that is not inside.
	}
	standIn := filepath.Join(f.dir, "sign")
	f.configure("gpg."+s.format+".program", standIn)
	script := fmt.Sprintf("#!/bin/sh\nGNUPGHOME=$HOME/%s exec %s %s \"$@\"\n",
		keyring, f.helperCommand(signerSocket), text.Quote(s.verifier))
	return errors.Join(os.WriteFile(standIn, []byte(script), 0o700), f.serve(signerSocket, func(conn net.Conn) {
		payload, _ := io.ReadAll(io.LimitReader(conn, maxPayload+1))
		_ = json.NewEncoder(conn).Encode(f.sign(s, payload)) // Git may have given up.
	}))
}

// addPublicGPGKey lets git inside verify the user's signatures.
func (f *Forwarded) addPublicGPGKey(ctx context.Context, s signer) {
	if public, _ := f.ask(ctx, s.program, "--batch", "--export", "--", s.key); public != "" {
		dir := filepath.Join(f.request.Home, keyring)
		f.addFile(filepath.Join(dir, "pubring.gpg"), public)
		f.addFile(filepath.Join(dir, "gpg.conf"), "no-autostart\nno-permission-warning\n")
	}
}

// sign signs a commit and, with the grant of credentials, a tag or a push.
func (f *Forwarded) sign(s signer, payload []byte) signed {
	kinds := `tree [0-9a-f]{40,64}`
	if f.request.Logins {
		kinds += `|object [0-9a-f]{40,64}|certificate version 0\.1`
	}
	if len(payload) > maxPayload || !regexp.MustCompile(`\A(`+kinds+`)\n`).Match(payload) {
		return signed{Failure: "this session may sign commits, and nothing else"}
	}
	signWith := f.signWithGPG
	if s.format == "ssh" {
		signWith = f.signWithSSH
	}
	var said bytes.Buffer
	signature, err := signWith(s, payload, &said)
	if err != nil {
		return signed{Said: said.String(), Failure: s.program + " could not sign; check that signing works in the checkout"}
	}
	return signed{Signature: signature, Said: said.String()}
}

func (f *Forwarded) signWithGPG(s signer, payload []byte, said io.Writer) (string, error) {
	cmd := f.outside(f.open, s.program, "--status-fd=2", "-bsau", s.key)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(payload), said
	signature, err := cmd.Output()
	return string(signature), err
}

// signWithSSH calls the program as git does, which is all that stand-ins for ssh-keygen understand.
func (f *Forwarded) signWithSSH(s signer, payload []byte, said io.Writer) (string, error) {
	dir, err := os.MkdirTemp(f.request.Dir, "signing")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	key := s.key
	if command := f.request.Git.Get("gpg.ssh.defaultkeycommand"); key == "" && command != "" {
		keys, _ := f.ask(f.open, "sh", "-c", command) // With no key, signing fails and says so.
		key, _, _ = strings.Cut(keys, "\n")
	}
	keyFile, file := f.expand(f.request.Checkout, key), filepath.Join(dir, "payload")
	if literal, ok := strings.CutPrefix(key, "key::"); ok || strings.HasPrefix(key, "ssh-") {
		keyFile = filepath.Join(dir, "key.pub")
		err = os.WriteFile(keyFile, []byte(literal+"\n"), 0o600)
	}
	if err := errors.Join(err, os.WriteFile(file, payload, 0o600)); err != nil {
		return "", err
	}
	cmd := f.outside(f.open, s.program, "-Y", "sign", "-n", "git", "-f", keyFile, file)
	cmd.Stderr = said
	err = cmd.Run()
	return read(file + ".sig"), err
}
