package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"tyba-sidecar/internal/core/text"
)

// canAsk reports whether a person is there to answer.
func (a *app) canAsk() bool { return !a.json && isTerminal(os.Stdin) && isTerminal(os.Stderr) }

// ask returns the answer in lower case. What was typed before the question
// appeared is no answer to it.
func ask(ctx context.Context, question string) (string, error) {
	discardTypeahead()
	fmt.Fprint(os.Stderr, paint(os.Stderr, bold, text.Line(question)), " ")
	answer, err := interruptibly(ctx, func() ([]byte, error) {
		line := make([]byte, 4096)  // A terminal hands over one line at a time.
		n, _ := os.Stdin.Read(line) // The end of the input counts as a refusal.
		return line[:n], nil
	})
	if !strings.HasSuffix(string(answer), "\n") {
		fmt.Fprintln(os.Stderr)
	}
	return strings.ToLower(strings.TrimSpace(string(answer))), err
}

func confirm(ctx context.Context, question string) (bool, error) {
	answer, err := ask(ctx, question+" [y/N]")
	return isYes(answer), err
}

func isYes(answer string) bool { return answer == "y" || answer == "yes" }

// interruptibly gives up on a read when ctx ends. What was read by then may be
// cut short, so it does not count.
func interruptibly(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, cmp.Or(ctx.Err(), err)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
