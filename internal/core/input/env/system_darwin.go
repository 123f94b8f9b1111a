package env

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	defaultLang = "en_US.UTF-8"
	// listVariables stands in for env -0, which macOS 12 lacks.
	listVariables = `/usr/bin/awk "BEGIN { for (n in ENVIRON) printf \"%s=%s\001\", n, ENVIRON[n] }" | LC_ALL=C /usr/bin/tr "\001" "\000"`
	// variableLimit is ARG_MAX: macOS limits only the total.
	variableLimit = 1 << 20
)

// execLimit is the room for a program's arguments and environment.
func execLimit() int { return variableLimit }

// openWithoutLinks opens an absolute path, and fails if any part of it is a link.
func openWithoutLinks(path string, flag int, perm os.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag|unix.O_NOFOLLOW_ANY, perm)
}
