package terminal

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// Foreground runs a job as if the shell had started it, and returns its exit
// status. Each of this process's streams that is a terminal reaches start as
// tty, a PTY of the job's own; the others reach it as they are. If none is a
// terminal, tty is nil.
func Foreground(start func(stdin, stdout, stderr, tty *os.File) (Job, error)) (int, error) {
	signals := catch()
	defer signal.Stop(signals)
	user := firstTerminal(os.Stdout, os.Stderr, os.Stdin)
	if user == nil {
		job, err := start(os.Stdin, os.Stdout, os.Stderr, nil)
		if err != nil {
			return 0, err
		}
		return forwardSignals(job, signals)
	}

	master, tty, err := pty.Open()
	if err != nil {
		return 0, fmt.Errorf("open a terminal: %w", err)
	}
	defer func() { _, _ = tty.Close(), master.Close() }()
	b := newBridge(user, master, tty, signals)
	replace := func(f *os.File) *os.File {
		if isTerminal(f) {
			return tty
		}
		return f
	}
	job, err := start(replace(os.Stdin), replace(os.Stdout), replace(os.Stderr), tty)
	if err != nil {
		return 0, err
	}
	return b.run(job, signals)
}

func forwardSignals(job Job, signals <-chan os.Signal) (int, error) {
	for exited := await(job); ; {
		select {
		case sig := <-signals:
			job.Signal(sig.(syscall.Signal))
		case result := <-exited:
			return result.code, result.err
		}
	}
}

// run relays between the user's terminal and the job's until the job exits.
func (b *bridge) run(job Job, signals <-chan os.Signal) (int, error) {
	b.adjust()
	defer b.release()
	relay, err := relayOutput(b.master, func(output []byte) {
		if b.shared {
			b.adjust() // echo must be off before a password prompt shows
		}
		_, _ = b.out.Write(output) // after a hangup the job must still be able to write
	})
	if err != nil {
		return 0, err
	}
	defer relay.close()
	stopTyping, err := watch(b.in, b.typing())
	if err != nil {
		return 0, err
	}
	defer stopTyping()
	defer close(b.ended)

	for exited := await(job); ; {
		var recheck <-chan time.Time
		if settled := b.adjust(); !settled {
			recheck = time.After(recheckTime)
		}
		select {
		case <-recheck:
		case sig := <-signals:
			if sig != syscall.SIGWINCH && sig != syscall.SIGCONT {
				job.Signal(sig.(syscall.Signal))
			}
		case <-job.Suspended():
			relay.drain()
			b.suspend()
			job.Signal(syscall.SIGCONT)
		case result := <-exited:
			return result.code, result.err
		}
	}
}
