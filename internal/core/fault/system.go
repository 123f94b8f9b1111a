package fault

import (
	"errors"
	"io/fs"
	"syscall"
)

// systemHint gives the next step for failures that any file operation can meet.
func systemHint(err error) string {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return "free some disk space (`tyba-sidecar prune` removes merged sessions), then try again"
	case errors.Is(err, syscall.EROFS), errors.Is(err, fs.ErrPermission):
		return "check that path's permissions; XDG_DATA_HOME chooses where tyba-sidecar keeps its data"
	}
	return ""
}
