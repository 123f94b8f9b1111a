package credentials

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/text"
)

// HelperArg is the first argument with which this binary acts as Helper.
const HelperArg = "__credential"

// Helper is what git inside a sandbox runs to get a login or a signature. Its
// arguments are the socket's path, and then those that git gives.
func Helper(args []string) int {
	var err error
	switch {
	case len(args) < 2:
		err = errors.New("this mode is for git")
	case filepath.Base(args[0]) == signerSocket:
		err = signInside(args[0], args[1], args[2:])
	case args[1] == "get": // Git expects a helper to ignore what it does not do.
		err = relay(args[0], os.Stdin, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "tyba-sidecar:", err)
		return 1
	}
	return 0
}

// helperCommand is the shell command that runs Helper for a socket of this launch.
func (f *Forwarded) helperCommand(socket string) string {
	return strings.Join([]string{text.Quote(sandbox.SelfInside()), HelperArg, text.Quote(filepath.Join(f.dir, socket))}, " ")
}

func relay(socket string, question io.Reader, answer io.Writer) error {
	// The whole path may be longer than a socket's address can be.
	if err := os.Chdir(filepath.Dir(socket)); err != nil {
		return err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: filepath.Base(socket)})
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

// signInside stands in for git's signing program. What is not a request to sign,
// such as one to verify, goes to the real program, which needs no private key for it.
func signInside(socket, program string, args []string) error {
	payload, signature := os.Stdin, os.Stdout
	switch {
	case slices.Contains(args, "-bsau"):
	case len(args) > 2 && args[0] == "-Y" && args[1] == "sign":
		// As ssh-keygen does, it signs the last argument into a file beside that.
		file := args[len(args)-1]
		var openErr, createErr error
		payload, openErr = os.Open(file)
		signature, createErr = os.Create(file + ".sig")
		if err := errors.Join(openErr, createErr); err != nil {
			return err
		}
	default:
		return syscall.Exec("/usr/bin/env", append([]string{"env", program}, args...), os.Environ())
	}
	var answer bytes.Buffer
	var result signed
	if err := errors.Join(relay(socket, payload, &answer), json.Unmarshal(answer.Bytes(), &result)); err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, result.Said)
	if result.Failure != "" {
		return errors.New(result.Failure)
	}
	_, err := signature.WriteString(result.Signature)
	return err
}
