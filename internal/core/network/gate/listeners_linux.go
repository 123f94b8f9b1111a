package gate

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// The layouts are those of linux/inet_diag.h.
const (
	requestSize   = unix.SizeofNlMsghdr + 56 // struct inet_diag_req_v2
	answerSize    = 72                       // struct inet_diag_msg
	peerPortField = unix.SizeofNlMsghdr + 6
)

// listener is a listening TCP socket.
type listener struct {
	address netip.AddrPort
	inode   uint32
}

// listeners asks the kernel about the network that its socket was made in.
type listeners struct {
	mu     sync.Mutex
	socket *os.File
	buffer []byte
}

// find lists those on a port, or all for port 0.
func (l *listeners) find(port int) (found []listener, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buffer == nil {
		l.buffer = make([]byte, 1<<15)
	}
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		request := make([]byte, requestSize)
		binary.NativeEndian.PutUint32(request, requestSize)
		binary.NativeEndian.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
		binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
		body := request[unix.SizeofNlMsghdr:]
		body[0], body[1] = family, unix.IPPROTO_TCP
		binary.NativeEndian.PutUint32(body[4:], 1<<unix.BPF_TCP_LISTEN)
		binary.BigEndian.PutUint16(body[8:], uint16(port))
		if _, err := l.socket.Write(request); err != nil {
			return nil, err
		}
		if found, err = l.collect(found); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (l *listeners) collect(found []listener) ([]listener, error) {
	for {
		n, err := l.socket.Read(l.buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(l.buffer[:n])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			switch {
			case m.Header.Type == unix.NLMSG_DONE:
				return found, nil
			case m.Header.Type == unix.NLMSG_ERROR || len(m.Data) < answerSize:
				return nil, errors.New("the kernel does not list sockets: it lacks the module tcp_diag")
			}
			address := netip.AddrFrom16([16]byte(m.Data[8:])).Unmap()
			if m.Data[0] == unix.AF_INET {
				address = netip.AddrFrom4([4]byte(m.Data[8:]))
			}
			found = append(found, listener{
				address: netip.AddrPortFrom(address, binary.BigEndian.Uint16(m.Data[4:])),
				inode:   binary.NativeEndian.Uint32(m.Data[68:]),
			})
		}
	}
}

// machineListens reports whether a port of the machine has a server, without troubling that.
func machineListens(port int) bool {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return false
	}
	machine := listeners{socket: os.NewFile(uintptr(fd), "netlink")}
	defer machine.socket.Close()
	found, _ := machine.find(port) // It only decides whether a refusal is worth listing.
	return len(found) > 0
}

// watchClosings calls closed whenever a socket without a peer, as a listener is, has gone.
func (g *Gate) watchClosings(closed func()) error {
	const tcp4Destroyed, tcp6Destroyed = 1 << 0, 1 << 2 // SKNLGRP_INET_TCP_DESTROY, SKNLGRP_INET6_TCP_DESTROY
	socket, err := g.inside.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer socket.Close()
	withoutPeer := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_H | unix.BPF_ABS, K: peerPortField},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: 0, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: 0},
	}
	fd, err := unix.FcntlInt(socket.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	err = errors.Join(
		unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: 4, Filter: &withoutPeer[0]}),
		unix.Bind(fd, &unix.SockaddrNetlink{Family: unix.AF_NETLINK, Groups: tcp4Destroyed | tcp6Destroyed}),
		unix.SetNonblock(fd, true))
	events := os.NewFile(uintptr(fd), "netlink") // Made after SetNonblock, it can be closed during a read.
	g.own(events)
	go func() {
		for ; ; closed() {
			if _, err := events.Read(make([]byte, 1)); err != nil && !errors.Is(err, unix.ENOBUFS) {
				return
			}
		}
	}()
	return err
}
