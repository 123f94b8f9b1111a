package terminal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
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
	fd, err := openSocket(socketPath, func(fd int, address unix.Sockaddr) error {
		if err := unix.Bind(fd, address); err != nil {
			return err
		}
		return unix.Listen(fd, unix.SOMAXCONN)
	})
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", socketPath, err)
	}
	return os.NewFile(uintptr(fd), socketPath), nil
}

// openSocket makes a socket and gives it its address. A path that is too long
// is reached through a passing link to its folder, as a process with threads
// cannot change directory for one call.
func openSocket(path string, use func(fd int, address unix.Sockaddr) error) (int, error) {
	if len(path) > maxSocketPath {
		folder, err := filepath.Abs(filepath.Dir(path))
		if err != nil {
			return 0, err
		}
		short, err := os.MkdirTemp("/tmp", "tyba") // TMPDIR can be too long itself
		if err != nil {
			return 0, err
		}
		defer func() { _ = os.RemoveAll(short) }()
		if err := os.Symlink(folder, filepath.Join(short, "d")); err != nil {
			return 0, err
		}
		path = filepath.Join(short, "d", filepath.Base(path))
	}
	fd, err := private(func() (int, error) { return unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0) })
	if err != nil {
		return 0, err
	}
	if err := use(fd, &unix.SockaddrUnix{Name: path}); err != nil {
		return 0, errors.Join(err, unix.Close(fd))
	}
	return fd, nil
}

// private opens a descriptor that no child inherits. macOS has no SOCK_CLOEXEC.
func private(open func() (int, error)) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := open()
	if err == nil {
		unix.CloseOnExec(fd)
	}
	return fd, err
}

// connection wraps a connected socket so that deadlines and Close interrupt its users.
func connection(fd int) *os.File {
	_ = unix.SetNonblock(fd, true) // fails only for a bad descriptor
	return os.NewFile(uintptr(fd), "terminal socket")
}
