package redact

import "io"

type writer struct {
	dst     io.Writer
	src     *Source
	held    []byte // could be the start of a secret
	covered int    // how far the last mask reaches into held
	out     []byte
}

// NewWriter masks what is written to it, however the writes divide a secret.
// Close passes on the tail that it held back, and leaves dst open. Each stream
// needs a writer of its own.
func NewWriter(dst io.Writer, src *Source) io.WriteCloser {
	return &writer{dst: dst, src: src, covered: uncovered}
}

func (w *writer) Write(data []byte) (int, error) {
	w.held = append(w.held, data...)
	redactor := w.src.current(w.held)
	if err := w.release(redactor, redactor.decided(w.held)); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (w *writer) Close() error { return w.release(w.src.current(w.held), len(w.held)) }

func (w *writer) release(redactor *Redactor, upto int) error {
	w.out, w.covered = redactor.mask(w.out[:0], w.held, upto, w.covered)
	w.held = append(w.held[:0], w.held[upto:]...)
	if len(w.out) == 0 {
		return nil
	}
	_, err := w.dst.Write(w.out)
	return err
}
