package env

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	defaultLang = "C.UTF-8"
	// listVariables prints each NAME=value, and a NUL after it.
	listVariables = "/usr/bin/env -0"
	// variableLimit is MAX_ARG_STRLEN: one NAME=value and its closing NUL.
	variableLimit = 128 << 10
)

// execLimit is the room for a program's arguments and environment; see execve(2).
func execLimit() int {
	const floor, usual = 128 << 10, 2 << 20
	var stack unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_STACK, &stack); err != nil {
		return floor
	}
	return int(max(floor, min(stack.Cur/4, usual)))
}

// openWithoutLinks opens an absolute path, and fails if any part of it is a link.
func openWithoutLinks(path string, flag int, _ os.FileMode) (*os.File, error) {
	parts := strings.Split(path, "/")
	parts[0] = "/"
	fd := unix.AT_FDCWD
	for i, part := range parts {
		how := unix.O_PATH | unix.O_DIRECTORY
		if i == len(parts)-1 {
			how = flag
		}
		next, err := unix.Openat(fd, part, how|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if i > 0 {
			_ = unix.Close(fd)
		}
		if err != nil {
			return nil, err
		}
		fd = next
	}
	return os.NewFile(uintptr(fd), path), nil
}
