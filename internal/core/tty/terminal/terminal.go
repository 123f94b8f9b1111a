// Package terminal puts a job on a PTY of its own and joins the user's terminal
// to it: through a socket for an agent that outlives its terminals, or directly
// for a command in the foreground. It never gives a job the user's terminal,
// and never writes what a terminal shows to disk.
package terminal

import (
	"os"
	"syscall"

	"golang.org/x/term"
)

// Job is a command that runs in the foreground of a PTY.
type Job interface {
	// Wait returns the exit status once the command has ended. Several may wait at once.
	Wait() (int, error)
	// Suspended receives each time the command stops, as it does on Ctrl-Z.
	Suspended() <-chan struct{}
	// Signal signals the command.
	Signal(syscall.Signal)
}

// Size is a terminal's size in cells. The zero value means unknown.
type Size struct{ Rows, Cols int }

// CurrentSize is the size of this process's terminal, or zero without one.
func CurrentSize() Size {
	if tty := firstTerminal(os.Stdout, os.Stderr, os.Stdin); tty != nil {
		return sizeOf(tty)
	}
	return Size{}
}

func (s Size) orDefault() Size {
	if s.Rows <= 0 || s.Cols <= 0 {
		return Size{Rows: 24, Cols: 80}
	}
	return s
}

func sizeOf(tty *os.File) Size {
	cols, rows, _ := term.GetSize(int(tty.Fd())) // Both are zero on a failure.
	return Size{Rows: rows, Cols: cols}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func firstTerminal(files ...*os.File) *os.File {
	for _, f := range files {
		if isTerminal(f) {
			return f
		}
	}
	return nil
}

// exit is the result of Job.Wait.
type exit struct {
	code int
	err  error
}

func await(job Job) <-chan exit {
	exited := make(chan exit, 1)
	go func() {
		code, err := job.Wait()
		exited <- exit{code, err}
	}()
	return exited
}
