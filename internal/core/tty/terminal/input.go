package terminal

import (
	"bytes"
	"os"
	"slices"
)

// relayInput passes a client's input to the job, until the loan of in ends. The
// end of the input ends nothing else.
func (s *Server) relayInput(v *viewer, in *os.File) {
	var keys keyboard
	buffer := make([]byte, bufferSize)
	for {
		n, err := in.Read(buffer)
		if err != nil {
			return
		}
		input, detach := keys.cut(buffer[:n])
		s.mu.Lock()
		if v.in != in {
			s.mu.Unlock()
			return
		}
		input = s.filter(v, input)
		if detach {
			s.detach(v)
		}
		s.mu.Unlock()
		s.device.typeIn(input)
	}
}

// filter returns the input that the job should get. Every terminal answers a
// query, and the job must hear only one of them.
func (s *Server) filter(v *viewer, input []byte) (kept []byte) {
	if s.job == nil {
		if bytes.IndexByte(input, keyInterrupt) >= 0 {
			closeOnce(s.cancelled)
		} else if bytes.ContainsAny(input, "\r\n") {
			closeOnce(s.startNow)
		}
		return nil
	}
	typed := false
	for token := range tokens(input) {
		typed = typed || !isReport(token)
		if typed || v.piped || v == s.responder() {
			kept = append(kept, token...)
		}
	}
	if typed {
		s.typist = v
		s.prefer(v)
		s.resume() // one user need not wait for another's fg
	}
	s.activity.input(typed)
	return kept
}

// responder is the client whose terminal answers the job's queries, if any.
func (s *Server) responder() *viewer {
	for _, v := range slices.Backward(s.viewers) {
		if v.standing == current && !v.piped {
			return v
		}
	}
	return nil
}

func closeOnce(c chan struct{}) {
	select {
	case <-c:
	default:
		close(c)
	}
}
