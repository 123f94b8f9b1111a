package terminal

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// maxBacklog is how much may wait in an outlet before it counts as full.
const maxBacklog = 1 << 20

// outlet writes to a non-blocking file and never waits for it. What the file
// takes at once costs no second thread; the rest is queued.
type outlet struct {
	mu      sync.Mutex
	file    *os.File // nil while there is only the queue
	queue   []byte
	flushed func(error) // hears when a queue has been written, or cannot be
}

// open begins writing to file, starting with what is queued.
func (o *outlet) open(file *os.File, flushed func(error)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.file, o.flushed = file, flushed
	go o.flush(file, flushed)
}

func (o *outlet) write(p []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file != nil && len(o.queue) == 0 {
		n, _ := unix.Write(int(o.file.Fd()), p) // flush meets any error again
		if p = p[max(n, 0):]; len(p) > 0 {
			go o.flush(o.file, o.flushed)
		}
	}
	o.queue = append(o.queue, p...)
}

func (o *outlet) flush(file *os.File, flushed func(error)) {
	var err error
	conn, _ := file.SyscallConn() // fails only for nil
	if conn.Write(func(fd uintptr) bool {
		o.mu.Lock()
		defer o.mu.Unlock()
		for err = nil; len(o.queue) > 0 && o.file == file; {
			var n int
			if n, err = unix.Write(int(fd), o.queue); err != nil {
				return err != unix.EAGAIN
			}
			if o.queue = o.queue[n:]; len(o.queue) == 0 {
				o.queue = nil
			}
		}
		return true
	}) == nil {
		flushed(err)
	}
}

func (o *outlet) full() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.queue) > maxBacklog
}

// shut stops writing, and returns what was not written.
func (o *outlet) shut() (rest []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	rest, o.queue, o.file = o.queue, nil, nil
	return rest
}

// pollable wraps a descriptor so that waiting for it takes no thread, and Close ends the wait.
func pollable(fd int, name string) *os.File {
	_ = unix.SetNonblock(fd, true) // a bad descriptor fails again at its first use
	return os.NewFile(uintptr(fd), name)
}

// adopt is pollable for a file, which it closes. No child inherits the result.
func adopt(f *os.File) (*os.File, error) {
	defer func() { _ = f.Close() }()
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	return pollable(fd, f.Name()), nil
}

// whenReadable calls ready, at once and then each time that f has news, until
// ready returns false or f is closed. Ready must read all there is.
func whenReadable(f *os.File, ready func() bool) {
	conn, _ := f.SyscallConn()                            // fails only for nil
	_ = conn.Read(func(uintptr) bool { return !ready() }) // fails when f is closed
}
