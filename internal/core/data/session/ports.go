package session

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
)

// PortsEach is the size of a session's block of ports.
const PortsEach = 10

// The range lies below the ports that Linux and macOS hand to outgoing connections.
const (
	firstPort = 20000
	blocks    = 1200
)

// Ports leases blocks of ten ports to the sessions of all repositories. A lease
// is a symbolic link to the session's folder, so taking one is atomic.
type Ports struct{ Dir string }

func (p Ports) link(port int) string { return filepath.Join(p.Dir, strconv.Itoa(port)) }

// Lease returns the first port of a free block: the preferred one if it can.
func (p Ports) Lease(owner Folder, preferred int) (int, error) {
	if err := store.MakeDir(p.Dir); err != nil {
		return 0, err
	}
	// A random start keeps the machine's other users, whose leases cannot be seen, apart.
	start := rand.IntN(blocks)
	if preferred != 0 {
		start = (preferred - firstPort) / PortsEach
	}
	for i := range blocks {
		port := firstPort + (start+i)%blocks*PortsEach
		if store.Exists(p.link(port)) || blockInUse(port) {
			continue
		}
		if err := os.Symlink(string(owner), p.link(port)); !errors.Is(err, fs.ErrExist) {
			return port, err
		}
	}
	return 0, fault.New(fault.Failed, "all %d blocks of ports are taken", blocks).
		WithHint("remove some sessions").Offering(api.ActionListAll.Offer())
}

// Release ends a session's lease. Pass 0 if its port is not known.
func (p Ports) Release(owner Folder, port int) error {
	if port == 0 {
		port = p.Of(owner)
	}
	if !p.holds(owner, port) {
		return nil
	}
	return os.Remove(p.link(port))
}

// Of finds a session's lease without its record. It is 0 if there is none.
func (p Ports) Of(owner Folder) int {
	names, _ := store.Names(p.Dir)
	for _, name := range names {
		if port, _ := strconv.Atoi(name); p.holds(owner, port) {
			return port
		}
	}
	return 0
}

func (p Ports) holds(owner Folder, port int) bool {
	holder, _ := os.Readlink(p.link(port))
	return holder == string(owner)
}

// blockInUse binds each port without listening, so nothing can connect meanwhile.
func blockInUse(first int) bool {
	for port := first; port < first+PortsEach; port++ {
		if bound(syscall.AF_INET, &syscall.SockaddrInet4{Port: port}) || bound(syscall.AF_INET6, &syscall.SockaddrInet6{Port: port}) {
			return true
		}
	}
	return false
}

func bound(family int, address syscall.Sockaddr) bool {
	syscall.ForkLock.RLock() // a child must not inherit the socket
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(family, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(socket)
	return errors.Is(syscall.Bind(socket, address), syscall.EADDRINUSE)
}
