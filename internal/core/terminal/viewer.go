package terminal

import (
	"os"
	"time"
)

// maxBacklog is how far a client may fall behind before its output is dropped
// in favour of a snapshot.
const maxBacklog = 2 << 20

// standing is how a client stands to the job's output.
type standing int

const (
	arriving standing = iota // its snapshot waits for its size
	current                  // it gets every byte
	behind                   // it gets a snapshot once it reads again
)

// viewer is a client as the server sees it. The server's lock guards it.
type viewer struct {
	conn     *os.File
	size     Size // zero without a terminal
	piped    bool // it said that it has no terminal
	standing standing
	garbled  bool   // it was sent output meant for another size
	queue    []byte // frames
	notices  []byte // frames that follow the queue, and are never dropped
	finished bool
	wake     chan struct{}
}

func (v *viewer) show(output []byte) {
	switch {
	case v.standing != current:
	case len(v.queue) > maxBacklog:
		v.standing, v.queue = behind, nil
	default:
		v.queue = appendFrame(v.queue, frameOutput, output)
		nudge(v.wake)
	}
}

// repaint replaces the output that is still queued with a snapshot.
func (v *viewer) repaint(snapshot []byte) {
	v.queue = nil
	if v.standing != arriving {
		v.queue = appendFrame(nil, frameClear, nil)
	}
	v.queue = appendFrame(v.queue, frameOutput, snapshot)
	v.standing, v.garbled = current, false
	nudge(v.wake)
}

func (v *viewer) notify(kind frameKind, payload []byte) {
	v.notices = appendFrame(v.notices, kind, payload)
	nudge(v.wake)
}

// finish has the connection closed once all is sent, or at the deadline.
func (v *viewer) finish(deadline time.Time) {
	v.finished = true
	_ = v.conn.SetWriteDeadline(deadline) // fails if it is closed already
	nudge(v.wake)
}

// send writes a client's frames, so that nothing else waits for a slow one.
func (s *Server) send(v *viewer) {
	defer func() { _ = v.conn.Close() }()
	for range v.wake {
		s.mu.Lock()
		if v.standing == behind || v.standing == arriving && v.finished {
			v.repaint(s.screen.Snapshot(true))
		}
		frames, finished := append(v.queue, v.notices...), v.finished
		v.queue, v.notices = nil, nil
		s.mu.Unlock()
		if _, err := v.conn.Write(frames); err != nil || finished {
			return
		}
	}
}
