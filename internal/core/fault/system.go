package fault

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"tyba-sidecar/internal/core/api"
)

// systemFailure gives the next step for failures that any file operation can meet.
func systemFailure(err error) Error {
	failure := Error{Code: Failed}
	// The errors are told by their words, since git's failures arrive as text.
	said := strings.ToLower(err.Error())
	says := func(errno syscall.Errno) bool { return strings.Contains(said, errno.Error()) }
	switch {
	case says(syscall.ENOSPC), says(syscall.EDQUOT):
		failure.Hint = "free some disk space, then try again"
		failure.Next = []api.Offer{api.ActionPrune.Offer()}
	case says(syscall.EROFS), errors.Is(err, fs.ErrPermission):
		failure.Hint = "check that path's permissions; XDG_DATA_HOME chooses where tyba-sidecar keeps its data"
	}
	return failure
}
