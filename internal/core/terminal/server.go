package terminal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/screen"
)

const (
	scrollback = 2000
	// flushTime is how long Close waits for a client to take its last output.
	flushTime = 2 * time.Second
)

// Server is the host's side: a PTY, its screen, and the clients that watch it.
type Server struct {
	listener      *os.File
	stopAccepting func()
	master, tty   *os.File
	onActivity    func(api.Activity)
	activity      activity
	startNow      latch
	cancelled     latch
	senders       sync.WaitGroup

	mu        sync.Mutex
	screen    *screen.Screen
	size      Size
	written   bool
	job       Job
	viewers   []*viewer // the one in use comes last
	typist    *viewer   // who typed last
	suspender *viewer   // who keeps the job suspended
}

// latch is a channel that can be closed more than once.
type latch struct {
	c    chan struct{}
	once sync.Once
}

func (l *latch) close() { l.once.Do(func() { close(l.c) }) }

// Serve opens a PTY and admits clients from a listener that Listen made, and
// which it now owns. onActivity hears of each change while Run runs.
func Serve(listener *os.File, size Size, onActivity func(api.Activity)) (*Server, error) {
	fd := int(listener.Fd())
	unix.CloseOnExec(fd) // it was inherited, and must not reach the job
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, fmt.Errorf("use the terminal's socket: %w", err)
	}
	master, tty, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("open a terminal: %w", err)
	}
	size = size.orDefault()
	setSize(master, size)
	editUTF8(tty)
	s := &Server{
		listener: listener, master: master, tty: tty, onActivity: onActivity,
		startNow: latch{c: make(chan struct{})}, cancelled: latch{c: make(chan struct{})},
		screen: screen.New(size.Rows, size.Cols, scrollback), size: size,
	}
	s.accept() // whoever dialled ahead must be in before the first output
	if s.stopAccepting, err = watch(listener, s.accept); err != nil {
		return nil, errors.Join(err, master.Close(), tty.Close())
	}
	return s, nil
}

// accept admits the clients that are waiting, and reports whether more can come.
func (s *Server) accept() bool {
	for {
		fd, err := private(func() (int, error) {
			fd, _, err := unix.Accept(int(s.listener.Fd()))
			return fd, err
		})
		if err != nil {
			return err == unix.EAGAIN || err == unix.EINTR || err == unix.ECONNABORTED
		}
		s.admit(connection(fd))
	}
}

// TTY is the terminal to give the job.
func (s *Server) TTY() *os.File { return s.tty }

// StartNow is closed when a user presses Enter before Run.
func (s *Server) StartNow() <-chan struct{} { return s.startNow.c }

// Cancelled is closed when a user presses Ctrl-C before Run.
func (s *Server) Cancelled() <-chan struct{} { return s.cancelled.c }

// Write shows text that is not the job's, such as setup's output.
func (s *Server) Write(text []byte) (int, error) {
	s.show(bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")))
	return len(text), nil
}

// show sends output to the clients and the screen. The replies that it returns
// are those that no client's terminal will give.
func (s *Server) show(output []byte) screen.Effects {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = true
	for _, v := range s.viewers {
		v.show(output)
	}
	effects := s.screen.Feed(output)
	if s.responder() != nil {
		effects.Replies = nil
	}
	return effects
}

// Run joins the clients to a job on TTY, until it has exited and its output is read.
func (s *Server) Run(job Job) (int, error) {
	defer s.activity.report(s.onActivity)()
	s.mu.Lock()
	s.job = job
	s.mu.Unlock()

	// A job that asks and never reads must not block the reader of its output.
	replies := make(chan []byte, 64)
	defer close(replies)
	go func() {
		for reply := range replies {
			_, _ = s.master.Write(reply)
		}
	}()
	relay, err := relayOutput(s.master, func(output []byte) {
		effects := s.show(output)
		s.activity.output(effects)
		if len(effects.Replies) > 0 && len(replies) < cap(replies) {
			replies <- effects.Replies
		}
	})
	if err != nil {
		return 0, err
	}
	defer relay.close()
	for exited := await(job); ; {
		select {
		case <-job.Suspended():
			relay.drain()
			s.suspend()
		case result := <-exited:
			return result.code, result.err
		}
	}
}

// suspend hands the job's suspension to the client that caused it. Without one,
// nobody could ever resume the job.
func (s *Server) suspend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.suspender = s.typist; s.suspender == nil {
		s.job.Signal(syscall.SIGCONT)
		return
	}
	s.suspender.notify(frameSuspend, nil)
}

// Close tells the clients the exit status, gives them a moment to read it, and
// closes the PTY and the listener.
func (s *Server) Close(exitCode int) {
	s.stopAccepting()
	s.accept()
	_ = s.listener.Close()
	s.mu.Lock()
	s.job = nil
	for _, v := range s.viewers {
		v.notify(frameExit, []byte{byte(exitCode)})
		v.finish(time.Now().Add(flushTime))
	}
	s.mu.Unlock()
	s.senders.Wait()
	_ = s.tty.Close()
	_ = s.master.Close()
}
