package launch

import (
	"runtime"
	"sync"

	"golang.org/x/sys/unix"

	"tyba-sidecar/internal/core/confine/hardlink"
	"tyba-sidecar/internal/core/confine/intercept"
)

// linkHandlers make the hard links between a package store and the worktree, which the sandbox's mounts keep apart.
func (l *Launch) linkHandlers() intercept.Handlers {
	places := sync.OnceValue(l.Policy.LinkPlaces)
	link := func(caller *intercept.Call, call hardlink.Call) intercept.Reply {
		if errno, handled := hardlink.Make(caller.PID, call, places()); handled {
			return intercept.Return(errno)
		}
		return intercept.Continue
	}
	handlers := intercept.Handlers{unix.SYS_LINKAT: func(c *intercept.Call) intercept.Reply {
		return link(c, hardlink.Call{
			OldDir: int(int32(c.Args[0])), Old: uintptr(c.Args[1]),
			NewDir: int(int32(c.Args[2])), New: uintptr(c.Args[3]), Flags: int(int32(c.Args[4])),
		})
	}}
	if runtime.GOARCH == "amd64" {
		const plainLink = 86 // SYS_LINK, which arm64 lacks
		handlers[plainLink] = func(c *intercept.Call) intercept.Reply {
			return link(c, hardlink.Call{
				OldDir: unix.AT_FDCWD, Old: uintptr(c.Args[0]), NewDir: unix.AT_FDCWD, New: uintptr(c.Args[1]),
			})
		}
	}
	return handlers
}
