package process

import (
	"errors"
	"os"
	"strconv"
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

func socketPair() (near, far *os.File, err error) {
	// macOS has no SOCK_CLOEXEC, so keep forks away until the flag is set.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "stage"), os.NewFile(uintptr(fds[1]), "stage"), nil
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
