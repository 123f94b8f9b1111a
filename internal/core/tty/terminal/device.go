package terminal

import (
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	bufferSize = 32 << 10
	// maxDrain is more than a PTY holds, so that all that a job wrote gets out,
	// while a child that it left behind cannot keep the reader busy for ever.
	maxDrain = 256 << 10
)

// device is a job's PTY.
type device struct {
	master, tty *os.File
	input       outlet

	mu     sync.Mutex
	show   func([]byte) // nil unless the output is being relayed
	buffer []byte
}

func openDevice(size Size) (*device, error) {
	master, tty, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("open a terminal: %w", err)
	}
	if master, err = adopt(master); err != nil {
		return nil, errors.Join(err, tty.Close())
	}
	d := &device{master: master, tty: tty, buffer: make([]byte, bufferSize)}
	d.input.open(master, func(error) {})
	d.resize(size)
	settings := settingsOf(tty)
	settings.Iflag |= unix.IUTF8 // Backspace erases a whole character, as in any terminal
	apply(tty, settings)
	return d, nil
}

// resize also signals the job, if the size is a new one.
func (d *device) resize(size Size) {
	_ = unix.IoctlSetWinsize(int(d.master.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: uint16(size.Rows), Col: uint16(size.Cols)})
}

// typeIn gives the job input. It waits only for a job that has long stopped reading.
func (d *device) typeIn(input []byte) {
	for d.input.write(input); d.input.full(); {
		time.Sleep(recheckTime)
	}
}

// relayOutput passes what the job writes to show. Stop passes on what is left.
func (d *device) relayOutput(show func([]byte)) (stop func()) {
	d.show = show
	go whenReadable(d.master, func() { d.relay(math.MaxInt) })
	return func() {
		d.drain()
		d.mu.Lock()
		defer d.mu.Unlock()
		d.show = nil
	}
}

// relay passes on output until none is waiting, or about limit bytes have gone.
func (d *device) relay(limit int) {
	for n := 1; n > 0 && limit > 0; limit -= n {
		d.mu.Lock()
		n = 0
		if d.show != nil {
			n, _ = unix.Read(int(d.master.Fd()), d.buffer) // Any error means that no output is waiting.
		}
		if n > 0 {
			d.show(d.buffer[:n])
		}
		d.mu.Unlock()
	}
}

// drain passes on all that the job has written so far.
func (d *device) drain() { d.relay(maxDrain) }

func (d *device) close() {
	d.input.shut()
	_, _ = d.tty.Close(), d.master.Close()
}
