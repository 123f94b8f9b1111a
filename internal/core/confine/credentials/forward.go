// Package credentials lets a sandbox use the user's logins, for a repository
// that was granted them. It forwards agents and helpers: it never copies or
// shows a private key, and never lets a sandbox change a stored login.
package credentials

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
)

// askLimit bounds the wait for a program such as gh, which delays a launch.
const askLimit = 10 * time.Second

const macOS = runtime.GOOS == "darwin"

// Variables lists the user's variables that Forward uses.
func Variables() []string {
	return append([]string{"SSH_AUTH_SOCK", "GH_HOST", "GH_CONFIG_DIR", "XDG_CONFIG_HOME"}, ghTokens...)
}

// Request describes one launch.
type Request struct {
	Home     string
	Dir      string            // a private folder for sockets, of any length
	Checkout string            // where helpers run, as no sandbox can write there
	Environ  []string          // the environment of helpers
	Picked   map[string]string // the values of Variables
	Git      []git.Entry
}

// Forwarded is what the launch adds to its sandbox. Close it when that has ended.
type Forwarded struct {
	Grant   sandbox.Grant
	Env     map[string]string
	Secrets []string // to mask in logs
	Notices []string

	request  Request
	dir      string // this launch's own part of Request.Dir
	helpers  io.Closer
	hasAgent bool // an ssh-agent is forwarded
}

// Forward makes the user's ssh-agent, git credential helpers, signing key and
// gh login usable from one sandbox.
func Forward(ctx context.Context, request Request) (*Forwarded, error) {
	if err := store.MakeDir(request.Dir); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(request.Dir, "credentials-")
	if err != nil {
		return nil, err
	}
	f := &Forwarded{Env: map[string]string{}, request: request, dir: dir}
	if err := f.forwardHelpers(); err != nil {
		_ = os.RemoveAll(dir)
		return nil, fmt.Errorf("cannot forward git's credential helpers: %w", err)
	}
	f.forwardSSH()
	f.forwardSigning(ctx)
	f.forwardGH(ctx)
	return f, nil
}

// Close stops answering the sandbox.
func (f *Forwarded) Close() {
	_ = f.helpers.Close()
	_ = os.RemoveAll(f.dir) // what stays goes with the session
}

func (f *Forwarded) addFile(path, content string) {
	f.Grant.Files = append(f.Grant.Files, sandbox.File{Path: path, Content: []byte(content)})
}

func (f *Forwarded) addMount(path, source string) {
	f.Grant.Mounts = append(f.Grant.Mounts, sandbox.Mount{Path: path, Source: source})
}

// expand makes a path of a setting absolute, taking a relative one to start at dir.
func (f *Forwarded) expand(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(f.request.Home, rest)
	}
	return store.Under(dir, path)
}

// read returns a file's text, or "" if there is none.
func read(path string) string {
	content, _ := store.ReadRegular(os.OpenFile, path, 16<<20)
	return string(content)
}

// ask runs one of the user's programs outside the sandbox, with no terminal to
// prompt on. env finds it on the PATH of Request.Environ.
func (f *Forwarded) ask(ctx context.Context, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/usr/bin/env", argv...)
	cmd.Dir, cmd.Env = f.request.Checkout, f.request.Environ
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	return string(out), err
}
