package rpc

import "context"

// signal wakes one worker. However often it is raised while the worker is
// busy, the worker runs once more.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// serve is the worker. It ends with ctx.
func (s signal) serve(ctx context.Context, work func(context.Context)) {
	for ctx.Err() == nil {
		select {
		case <-s:
			_ = survive(func() { work(ctx) }) // A panic is logged, and nobody awaits an answer.
		case <-ctx.Done():
		}
	}
}
