package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"tyba-sidecar/internal/core/confine/process"
	"tyba-sidecar/internal/core/data/store"
)

// Making a sandbox and starting its stage take most of a short command's time. So
// a command beside an agent leaves a standby for the next. That one still works
// out its whole sandbox, and takes the standby only if it is the very same.

// standbys is the folder of their sockets, each named FINGERPRINT_NAMESERVER. No sandbox can see it.
type standbys string

// fingerprint covers all that a sandbox is made from: its options, which files they
// name, whose neighbour it is, and what it inherits from this process.
func fingerprint(within process.Enclosure, beside *Neighbour) string {
	sum := sha256.New()
	identify := func(info os.FileInfo, err error) {
		if err == nil {
			stat := info.Sys().(*syscall.Stat_t)
			fmt.Fprint(sum, stat.Dev, stat.Ino, info.Mode())
		}
	}
	for _, word := range slices.Compact(append(slices.Clone(within.Argv), "/etc/resolv.conf")) {
		fmt.Fprintf(sum, "%q", word)
		if filepath.IsAbs(word) {
			identify(os.Stat(word))
		}
	}
	identify(beside.Processes.Stat())
	for _, name := range []string{"limits", "cgroup", "status"} {
		content, _ := os.ReadFile("/proc/self/" + name) // What the kernel lacks is not inherited.
		for line := range strings.Lines(string(content)) {
			if key, _, _ := strings.Cut(line, ":"); name != "status" || slices.Contains(inherited, key) {
				fmt.Fprint(sum, line)
			}
		}
	}
	priority, _ := syscall.Getpriority(syscall.PRIO_PROCESS, 0) // It cannot fail for this process.
	fmt.Fprint(sum, priority)
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// inherited are the lines of /proc/self/status that a child takes over.
var inherited = []string{"Umask", "Uid", "Gid", "Groups", "Seccomp_filters", "Cpus_allowed"}

// claim connects to the standby with a fingerprint, if there is one, and dismisses the others.
func (s standbys) claim(fingerprint string) (control *os.File, nameserver netip.Addr) {
	names, _ := store.Names(string(s)) // Without the folder there is none.
	for _, name := range names {
		path := filepath.Join(string(s), name)
		conn, err := s.use(name, func(address *net.UnixAddr) (socket, error) { return net.DialUnix("unix", nil, address) })
		_ = os.Remove(path) // If it stays, its next caller finds it dead.
		if address, same := strings.CutPrefix(name, fingerprint+"_"); err == nil && same && control == nil {
			control = conn
			nameserver, _ = netip.ParseAddr(address) // On an open network it has none.
		} else {
			conn.Close()
		}
	}
	return control, nameserver
}

type socket interface {
	File() (*os.File, error)
	Close() error
}

// use opens the socket of a name, by a path that is short wherever the folder lies.
func (s standbys) use(name string, open func(*net.UnixAddr) (socket, error)) (*os.File, error) {
	dir, err := os.Open(string(s))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	opened, err := open(&net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name)})
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	file, err := opened.File()
	if err == nil {
		err = syscall.SetNonblock(int(file.Fd()), false)
	}
	return file, err
}

// leave starts a standby.
func (s standbys) leave(fingerprint string, call *bwrapCall, until *os.File) error {
	if err := store.MakeDir(string(s)); err != nil {
		return err
	}
	listener, err := s.use(fmt.Sprint(fingerprint, "_", call.nameserver), func(address *net.UnixAddr) (socket, error) {
		listener, err := net.ListenUnix("unix", address)
		if err == nil {
			listener.SetUnlinkOnClose(false)
		}
		return listener, err
	})
	if err != nil {
		return err
	}
	return errors.Join(process.StandBy(call.Enclosure, listener, until), listener.Close())
}

// startBeside starts a command in a standby if it can, and leaves one for the next.
func (p *Policy) startBeside(c process.Command, within process.Enclosure, o Options) (started *process.Process, err error) {
	dir, same := standbys(o.Beside.Standbys), fingerprint(within, o.Beside)
	if control, nameserver := dir.claim(same); control != nil {
		claimed := o.apply(within, nameserver)
		claimed.Standby = control
		started, err = process.Start(c, claimed)
	}
	if _, died := errors.AsType[*process.EnclosureError](err); died || err == nil && started == nil {
		started, err = p.startAnew(c, within, o)
	}
	if err != nil {
		return nil, err
	}
	if call, err := p.bwrapCall(within, o); err == nil {
		defer call.release()
		_ = dir.leave(same, call, o.Beside.Alive) // Without it the next command is only slower.
	}
	return started, nil
}
