package terminal

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	bufferSize = 32 << 10
	// maxDrain is more than a PTY holds, so all that a job wrote gets out, while
	// a child that it left behind cannot keep the reader busy for ever.
	maxDrain = 256 << 10
)

// watch calls ready, on a goroutine of its own, whenever f can be read, until
// ready returns false or stop is called. Stop returns after the last call.
//
// Closing a terminal does not wake its reader, and the user's must not be made
// non-blocking, as the shell shares it: hence select, and a pipe to end it.
func watch(f *os.File, ready func() bool) (stop func(), err error) {
	stopped, stopper, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	fd, stopFD := int(f.Fd()), int(stopped.Fd())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			if set := readable(nil, fd, stopFD); set.IsSet(stopFD) || !set.IsSet(fd) || !ready() {
				return
			}
		}
	}()
	return func() {
		_ = stopper.Close()
		<-done
		_ = stopped.Close()
	}, nil
}

// readable waits until some of fds can be read. On macOS poll does not support terminals.
func readable(timeout *unix.Timeval, fds ...int) unix.FdSet {
	for {
		var set unix.FdSet
		limit := 0
		for _, fd := range fds {
			set.Set(fd)
			limit = max(limit, fd+1)
		}
		if _, err := unix.Select(limit, &set, nil, nil, timeout); err == nil {
			return set
		} else if !errors.Is(err, unix.EINTR) {
			return unix.FdSet{}
		}
	}
}

// pending reports whether reading f would return at once.
func pending(f *os.File) bool {
	fd := int(f.Fd())
	set := readable(&unix.Timeval{}, fd)
	return set.IsSet(fd)
}

// output passes what a PTY's job writes to show.
type output struct {
	master *os.File
	show   func([]byte)
	stop   func()

	mu     sync.Mutex
	buffer [bufferSize]byte
}

func relayOutput(master *os.File, show func([]byte)) (o *output, err error) {
	o = &output{master: master, show: show}
	o.stop, err = watch(master, func() bool { return o.relay(1) })
	return o, err
}

// relay passes on what is waiting, up to about limit bytes, and reports whether more can come.
func (o *output) relay(limit int) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for limit > 0 && pending(o.master) {
		n, err := o.master.Read(o.buffer[:])
		if err != nil {
			return false
		}
		o.show(o.buffer[:n])
		limit -= n
	}
	return true
}

// drain passes on all that the job has written so far.
func (o *output) drain() { o.relay(maxDrain) }

func (o *output) close() {
	o.stop()
	o.drain()
}
