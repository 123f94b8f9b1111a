package process

import (
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// SealDescriptors keeps from children the descriptors that this process
// inherited. One of a folder would be a way out of a sandbox.
func SealDescriptors() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

func socketPair(kind int) (near, far *os.File, err error) {
	// macOS has no SOCK_CLOEXEC, so keep forks away until the flag is set.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, kind, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "stage"), os.NewFile(uintptr(fds[1]), "stage"), nil
}

// send writes one message, with copies of some descriptors.
func send(socket *os.File, message []byte, fds ...int) (err error) {
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Sendmsg(int(socket.Fd()), message, rights, nil, 0)
	}
	return os.NewSyscallError("sendmsg", err)
}

// receive reads one short message, and the descriptors that came with it.
func receive(socket *os.File) (message []byte, files []*os.File, err error) {
	const longest, mostFiles = 256, 8
	message, rights := make([]byte, longest), make([]byte, syscall.CmsgSpace(4*mostFiles))
	var n, rightsLength int
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		n, rightsLength, _, _, err = syscall.Recvmsg(int(socket.Fd()), message, rights, receiveFlags)
	}
	if err != nil {
		return nil, nil, os.NewSyscallError("recvmsg", err)
	}
	if n == 0 {
		return nil, nil, io.EOF
	}
	controls, err := syscall.ParseSocketControlMessage(rights[:rightsLength])
	for _, control := range controls {
		fds, _ := syscall.ParseUnixRights(&control) // Nothing else is ever sent.
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	return message[:n], files, err
}

// Override returns env with the given NAME=value entries in place of its own.
func Override(env, entries []string) []string {
	kept := slices.DeleteFunc(slices.Clone(env), func(old string) bool {
		name, _, _ := strings.Cut(old, "=")
		return slices.ContainsFunc(entries, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	})
	return append(kept, entries...)
}

func waitFor(which, options int) (pid int, status syscall.WaitStatus, err error) {
	for {
		if pid, err = syscall.Wait4(which, &status, options, nil); !errors.Is(err, syscall.EINTR) {
			return pid, status, err
		}
	}
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// offspring lists all that descend from this process, given each one's children.
func offspring(children map[int][]int) []int {
	found := []int{os.Getpid()}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i]) // a pid used again during the scan can make a cycle
	}
	return found[1:]
}
