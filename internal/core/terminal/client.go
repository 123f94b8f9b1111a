package terminal

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"tyba-sidecar/internal/core/fault"
)

// Client is a connection to a host's terminal.
type Client struct{ conn *os.File }

// Outcome is how an attachment ended: the job goes on, or it has exited.
type Outcome struct {
	Detached bool
	ExitCode int
}

// Dial connects to a socket that Listen made, whether or not its host serves yet.
func Dial(socketPath string) (*Client, error) {
	fd, err := openSocket(socketPath, unix.Connect)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", socketPath, err)
	}
	return &Client{conn: connection(fd)}, nil
}

// ending is what Attach returns.
type ending struct {
	outcome Outcome
	err     error
}

// Attach joins in and out to the job until it exits or the user detaches, by
// Ctrl-\ or by a signal or ctx ending. It leaves the terminal as it found it,
// and closes the connection.
func (c *Client) Attach(ctx context.Context, in, out *os.File) (Outcome, error) {
	signals := catch(syscall.SIGWINCH)
	defer signal.Stop(signals)
	d := newDisplay(in, out)
	d.acquire()
	defer d.release()
	c.send(frameSize, d.resize().encode())

	ended := make(chan ending, 2)
	stopTyping, err := watch(in, c.typing(in, ended))
	if err != nil {
		return Outcome{}, err
	}
	defer stopTyping()
	defer func() { _ = c.conn.Close() }() // first, as the keys may be waiting to be sent
	go func() { ended <- c.follow(d) }()

	for {
		select {
		case end := <-ended:
			return end.outcome, end.err
		case <-ctx.Done():
			return Outcome{Detached: true}, nil
		case sig := <-signals:
			if sig != syscall.SIGWINCH {
				return Outcome{Detached: true}, nil
			}
			go c.send(frameSize, d.resize().encode())
		}
	}
}

// send ignores failure: follow learns why the host has gone.
func (c *Client) send(kind frameKind, payload []byte) {
	_, _ = c.conn.Write(appendFrame(nil, kind, payload))
}

// typing returns the function that passes on one read of in. The end of in ends
// nothing else.
func (c *Client) typing(in *os.File, ended chan<- ending) func() bool {
	var keys keyboard
	buffer := make([]byte, bufferSize)
	return func() bool {
		n, err := in.Read(buffer)
		input, detach := keys.cut(buffer[:n])
		if len(input) > 0 {
			c.send(frameInput, input)
		}
		if detach {
			ended <- ending{outcome: Outcome{Detached: true}}
		}
		return err == nil && !detach
	}
}

// follow acts on the host's frames until the last.
func (c *Client) follow(d *display) ending {
	end := ending{err: fault.New(fault.Failed, "the session's host ended without an exit status").
		WithHint("`tyba-sidecar list` shows the session's state, and `resume` continues its agent")}
	readFrames(c.conn, func(kind frameKind, payload []byte) bool {
		switch {
		case kind == frameOutput:
			if d.show(payload) != nil {
				end = ending{outcome: Outcome{Detached: true}}
				return false
			}
		case kind == frameClear:
			d.clear()
		case kind == frameSuspend:
			d.suspend()
			c.send(frameSize, d.resize().encode())
			c.send(frameResume, nil)
		case kind == frameExit && len(payload) == 1:
			end = ending{outcome: Outcome{ExitCode: int(payload[0])}}
			return false
		}
		return true
	})
	return end
}
