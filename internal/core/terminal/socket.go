package terminal

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// maxSocketPath fits sockaddr_un on Linux and macOS.
const maxSocketPath = 100

// Listen makes the socket on which a host will Serve, in place of a stale one.
// Clients can Dial at once. After handing the file to the host, close it, or
// they would not notice that the host has died.
func Listen(socketPath string) (*os.File, error) {
	if err := os.Remove(socketPath); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return withAddress(socketPath, func(address *net.UnixAddr) (*os.File, error) {
		listener, err := net.ListenUnix("unix", address)
		if err != nil {
			return nil, err
		}
		listener.SetUnlinkOnClose(false)
		defer func() { _ = listener.Close() }()
		return listener.File()
	})
}

// withAddress calls use with an address for path. A path that is too long is
// reached through a passing link to its folder, as a process with threads
// cannot change directory for one call.
func withAddress[T any](path string, use func(*net.UnixAddr) (*T, error)) (*T, error) {
	if len(path) <= maxSocketPath {
		return use(&net.UnixAddr{Name: path})
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	short, err := os.MkdirTemp("/tmp", "tyba") // TMPDIR can be too long itself
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(short) }()
	link := filepath.Join(short, "d")
	if err := os.Symlink(folder, link); err != nil {
		return nil, err
	}
	return use(&net.UnixAddr{Name: filepath.Join(link, filepath.Base(path))})
}

// acceptWaiting returns a connection that is already waiting, where a
// net.Listener could only wait for one.
func acceptWaiting(listener *os.File) (*net.UnixConn, error) {
	syscall.ForkLock.RLock() // macOS has no accept4, so keep forks away while fd is inheritable
	defer syscall.ForkLock.RUnlock()
	fd, _, err := syscall.Accept(int(listener.Fd()))
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "client")
	defer func() { _ = file.Close() }()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}
