package terminal

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// recheckTime is how often a bridge looks for the changes that send no signal:
// the shell's fg of a running job, and new settings on either terminal.
const recheckTime = 50 * time.Millisecond

// bridge joins the user's terminal to the PTY of a job in the foreground.
//
// With the terminal to itself, it makes that raw and lets the PTY do the rest.
// In a pipeline a pager may be using it too. Then the user's terminal goes on
// editing lines and raising signals, takes over whatever settings the job
// chooses, and is read only while nobody else has changed them.
type bridge struct {
	in, out     *os.File
	master, tty *os.File
	shared      bool
	initial     unix.Termios // the PTY's
	ended       chan struct{}

	mu      sync.Mutex
	held    bool
	saved   unix.Termios // the user's, while held
	applied unix.Termios
}

func newBridge(user, master, tty *os.File, signals chan<- os.Signal) *bridge {
	b := &bridge{in: firstTerminal(os.Stdin, user), out: user, master: master, tty: tty, ended: make(chan struct{})}
	b.shared = b.in != os.Stdin || b.out != os.Stdout
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGCONT)
	setSize(master, sizeOf(user))

	// Settings that are not for lines belong to a pager or to the shell's prompt.
	editUTF8(tty)
	settings := settingsOf(b.in)
	if _, background := jobControl(b.in); background || b.shared && settings.Lflag&unix.ICANON == 0 {
		settings = settingsOf(tty)
	}
	if b.shared {
		signal.Notify(signals, syscall.SIGTSTP)
		settings.Lflag |= unix.EXTPROC // input arrives edited and echoed
		settings.Oflag &^= unix.OPOST
	}
	apply(tty, settings)
	b.initial = settingsOf(tty)
	return b
}

// adjust gives each terminal what it should now have from the other, and
// reports whether a signal will announce the next change.
func (b *bridge) adjust() (settled bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	setSize(b.master, sizeOf(b.out))
	if _, background := jobControl(b.in); background {
		b.held = false
		return false
	}
	if !b.shared {
		b.hold(raw)
		return true
	}
	if job := settingsOf(b.tty); job == b.initial {
		b.restore()
	} else if !b.held || settingsOf(b.in) == b.applied {
		b.hold(func(user unix.Termios) unix.Termios {
			user.Iflag, user.Lflag, user.Cc = job.Iflag, job.Lflag&^unix.EXTPROC, job.Cc
			return user
		})
	}
	return false
}

// hold changes the user's settings, remembering them the first time.
func (b *bridge) hold(change func(unix.Termios) unix.Termios) {
	if !b.held {
		b.held, b.saved = true, settingsOf(b.in)
	}
	apply(b.in, change(b.saved))
	b.applied = settingsOf(b.in)
}

func (b *bridge) restore() {
	if b.held {
		b.held = false
		apply(b.in, b.saved)
	}
}

func (b *bridge) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.restore()
}

// suspend stops this process along with its job, until fg or bg.
func (b *bridge) suspend() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.restore()
	if b.shared {
		stopSelf(b.in, syscall.SIGTTIN) // Go cannot give SIGTSTP its default action back
	} else {
		stopSelf(b.in, syscall.SIGTSTP)
	}
}

// read reads the user's terminal if what is typed there is meant for the job.
func (b *bridge) read(buffer []byte) (input []byte, ours bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	user := settingsOf(b.in)
	lines := user.Lflag&unix.ICANON != 0
	if _, background := jobControl(b.in); background {
		return nil, false
	}
	if b.held && user != b.applied || !b.held && (!lines || b.in != os.Stdin) || !pending(b.in) {
		return nil, false
	}
	n, _ := b.in.Read(buffer)
	if n == 0 && lines {
		return []byte{b.initial.Cc[unix.VEOF]}, true
	}
	return buffer[:n], n > 0
}

// typing returns the function that passes on one read of the user's terminal.
func (b *bridge) typing() func() bool {
	buffer := make([]byte, bufferSize)
	return func() bool {
		if input, ours := b.read(buffer); ours {
			return b.feed(input)
		}
		time.Sleep(recheckTime)
		return true
	}
}

// feed types input for the job, which may exit without ever reading it.
func (b *bridge) feed(input []byte) bool {
	written := make(chan struct{})
	go func() {
		defer close(written)
		_, _ = b.master.Write(input)
	}()
	select {
	case <-written:
		return true
	case <-b.ended:
		return false
	}
}
