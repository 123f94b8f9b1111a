package terminal

import (
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"tyba-sidecar/internal/core/screen"
)

// display is the user's terminal during an attachment. It follows the output
// itself, so that it can undo the job's modes even if the host is killed.
type display struct {
	in, out *os.File

	mu     sync.Mutex
	held   bool
	saved  *unix.Termios  // nil unless in is a terminal
	screen *screen.Screen // nil unless out is one
}

func newDisplay(in, out *os.File) *display { return &display{in: in, out: out} }

// acquire takes the terminal, and scrolls what it shows out of the way.
func (d *display) acquire() {
	d.held = true
	if isTerminal(d.in) {
		// In the background this stops the process until fg. Only then are the
		// settings those to restore, and not the ones of the shell's line editor.
		if _, background := jobControl(d.in); background {
			stopSelf(d.in, syscall.SIGTTIN)
		}
		d.saved = new(settingsOf(d.in))
		apply(d.in, raw(*d.saved))
	}
	if isTerminal(d.out) {
		size := sizeOf(d.out).orDefault()
		d.screen = screen.New(size.Rows, size.Cols, 0)
		_, _ = d.out.WriteString(screen.SaveTitle + strings.Repeat("\n", size.Rows-1) + "\x1b[H\x1b[J")
	}
}

// release gives the terminal back for good.
func (d *display) release() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.restore()
}

func (d *display) restore() {
	d.held = false
	if d.screen != nil {
		_, _ = d.out.Write(append(d.screen.Release(), screen.RestoreTitle...))
	}
	if d.saved != nil {
		apply(d.in, *d.saved)
	}
}

// suspend gives the terminal to the shell until fg.
func (d *display) suspend() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.held && d.saved != nil {
		d.restore()
		stopSelf(d.in, syscall.SIGTSTP)
		d.acquire()
	}
}

func (d *display) show(output []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.held {
		return os.ErrClosed
	}
	_, err := d.out.Write(output)
	if d.screen != nil {
		d.screen.Feed(output)
	}
	return err
}

// clear makes the terminal blank and plain, as a snapshot expects.
func (d *display) clear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.held && d.screen != nil {
		const erase = "\x1b[H\x1b[J"
		_, _ = d.out.Write(append(d.screen.Release(), erase...))
		d.screen.Feed([]byte(erase))
	}
}

// resize follows the terminal's size and returns it, or zero if out is none.
func (d *display) resize() Size {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.screen == nil {
		return Size{}
	}
	size := sizeOf(d.out).orDefault()
	d.screen.Resize(size.Rows, size.Cols)
	return size
}
