package credentials

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/text"
	"tyba-sidecar/internal/core/vcs/git"
)

// HelperArg is the first argument with which this binary acts as Helper.
const HelperArg = "__credential"

const (
	socketName  = "git"
	maxQuestion = 64 << 10
	// dirVariable names a launch's own socket on macOS, where a session's launches
	// share one HOME, and git's configuration names that of the latest.
	dirVariable = "TYBA_HELPER_DIR"
)

// Helper is the credential helper of git inside a sandbox. Its arguments are
// the socket's folder and git's operation. It only ever gets a login.
func Helper(args []string) int {
	if len(args) != 2 || args[1] != "get" {
		return 0 // git expects a helper to ignore what it does not do
	}
	// The folder's path may be longer than a socket's address can be.
	if os.Chdir(cmp.Or(os.Getenv(dirVariable), args[0])) != nil || relay(socketName, os.Stdin, os.Stdout) != nil {
		return 1
	}
	return 0
}

func relay(socket string, question io.Reader, answer io.Writer) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := io.Copy(conn, question); err != nil {
		return err
	}
	if err := conn.CloseWrite(); err != nil {
		return err
	}
	_, err = io.Copy(answer, conn)
	return err
}

// helperServer answers Helper from the user's own helpers.
type helperServer struct {
	listener net.Listener
	cancel   context.CancelFunc
}

func (s helperServer) Close() error {
	s.cancel()
	return s.listener.Close()
}

func (f *Forwarded) forwardHelpers() error {
	listener, err := store.Listen(filepath.Join(f.dir, socketName))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	f.helpers = helperServer{listener, cancel}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go f.request.answer(ctx, conn)
		}
	}()
	f.addMount(f.dir, "")
	command := fmt.Sprintf("!%s %s %s", text.Quote(sandbox.SelfInside()), HelperArg, text.Quote(f.dir))
	// The empty value clears the system's helpers, which would run inside.
	config := "[credential]\n\thelper =\n\thelper = " + git.Quote(command) + "\n"
	if macOS {
		f.Env[dirVariable] = f.dir
		config += "[core]\n\tsshCommand = ssh -o ControlPath=none\n" // ssh reads the real ~/.ssh/config there
	}
	f.addFile(filepath.Join(f.request.Home, ".config/git/config"), config)
	return nil
}

// answer asks the user's helpers, and says nothing if they have no login.
func (r Request) answer(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	raw, _ := io.ReadAll(io.LimitReader(conn, maxQuestion)) // a part is judged as the whole would be
	question, ok := plainQuestion(string(raw))
	if !ok {
		return
	}
	cmd, err := git.At(r.Checkout).Env(r.Environ...).
		Env("GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never").
		Input(question).Command("credential", "fill")
	if err != nil {
		return
	}
	var login bytes.Buffer
	cmd.Stdout, cmd.SysProcAttr = &login, &syscall.SysProcAttr{Setsid: true}
	if cmd.Start() != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })()
	if cmd.Wait() == nil {
		_, _ = io.WriteString(conn, only(login.String(), "username", "password", "password_expiry_utc"))
	}
}

// plainQuestion keeps what names a web login. Helpers also hold mail passwords
// and passphrases, and some take a CR for the end of a line.
func plainQuestion(raw string) (string, bool) {
	protocol := only(raw, "protocol")
	web := protocol == "protocol=https\n" || protocol == "protocol=http\n"
	return only(raw, "protocol", "host", "path", "username"), web && !strings.ContainsAny(raw, "\r\x00")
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
