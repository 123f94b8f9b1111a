package terminal

import (
	"bytes"
	"os"
	"slices"
	"syscall"
	"time"
)

// admit starts serving a client. Before the first output there is nothing to
// restore, so that it can follow from the first byte.
func (s *Server) admit(conn *os.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := &viewer{conn: conn, wake: make(chan struct{}, 1)}
	if !s.written {
		v.standing = current
	}
	s.viewers = slices.Insert(s.viewers, 0, v)
	s.senders.Go(func() { s.send(v) })
	go func() {
		defer s.dismiss(v)
		readFrames(conn, func(kind frameKind, payload []byte) bool {
			if input := s.receive(v, kind, payload); len(input) > 0 {
				_, _ = s.master.Write(input) // outside the lock, as the job may not be reading
			}
			return true
		})
	}()
}

// receive acts on a client's frame, and returns what of it is input for the job.
func (s *Server) receive(v *viewer, kind frameKind, payload []byte) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch kind {
	case frameSize:
		v.size = decodeSize(payload)
		v.piped = v.size == Size{}
		s.prefer(v)
		if v.standing == arriving {
			v.repaint(s.screen.Snapshot(true))
		}
	case frameResume:
		v.garbled = true // the shell has drawn over it
		s.prefer(v)
		s.resume(v)
	case frameInput:
		return s.filter(v, payload)
	}
	return nil
}

// filter returns the input that the job should get. Every terminal answers a
// query, and the job must hear only one of them.
func (s *Server) filter(v *viewer, input []byte) (kept []byte) {
	if s.job == nil {
		if bytes.IndexByte(input, keyInterrupt) >= 0 {
			s.cancelled.close()
		} else if bytes.ContainsAny(input, "\r\n") {
			s.startNow.close()
		}
		return nil
	}
	typed := false
	for token := range tokens(input) {
		report := isReport(token)
		if typed = typed || !report; typed || v.piped || v == s.responder() {
			kept = append(kept, token...)
		}
	}
	if typed {
		s.typist = v
		s.prefer(v)
		s.resume(s.suspender) // another user need not wait for that one's fg
	}
	s.activity.input(typed)
	return kept
}

// responder is the client whose terminal answers the job's queries, if any.
func (s *Server) responder() *viewer {
	for _, v := range slices.Backward(s.viewers) {
		if v.standing == current && !v.piped && v != s.suspender {
			return v
		}
	}
	return nil
}

// prefer makes v the client in use. A PTY has one size, and it follows that one.
func (s *Server) prefer(v *viewer) {
	s.viewers = append(s.without(v), v)
	if v.size != (Size{}) && v.size != s.size {
		s.size = v.size
		s.screen.Resize(s.size.Rows, s.size.Cols)
		s.activity.input(false)
		setSize(s.master, s.size)
		for _, other := range s.viewers[:len(s.viewers)-1] {
			other.garbled = !other.piped
		}
	}
	if v.garbled && v.standing == current {
		v.repaint(s.screen.Snapshot(false))
	}
}

func (s *Server) without(v *viewer) []*viewer {
	return slices.DeleteFunc(s.viewers, func(other *viewer) bool { return other == v })
}

// resume continues the job if v keeps it suspended.
func (s *Server) resume(v *viewer) {
	if v != nil && v == s.suspender && s.job != nil {
		s.suspender = nil
		s.job.Signal(syscall.SIGCONT)
	}
}

// dismiss forgets a client that has gone.
func (s *Server) dismiss(v *viewer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v.finish(time.Now())
	s.resume(v)
	if s.typist == v {
		s.typist = nil
	}
	if s.viewers = s.without(v); len(s.viewers) > 0 {
		s.prefer(s.viewers[len(s.viewers)-1])
	}
}
