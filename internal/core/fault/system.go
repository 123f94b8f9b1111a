package fault

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"
)

// systemHint gives the next step for failures that any file operation can meet.
func systemHint(err error) string {
	// By its words, since git's failures arrive as text.
	said := strings.ToLower(err.Error())
	says := func(errno syscall.Errno) bool { return strings.Contains(said, errno.Error()) }
	switch {
	case says(syscall.ENOSPC), says(syscall.EDQUOT):
		return "free some disk space (`tyba-sidecar prune` removes merged sessions), then try again"
	case says(syscall.EROFS), errors.Is(err, fs.ErrPermission):
		return "check that path's permissions; XDG_DATA_HOME chooses where tyba-sidecar keeps its data"
	}
	return ""
}
