package terminal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"

	"tyba-sidecar/internal/core/text"
)

// typingPause is how long the keys must rest before they count, so that text meant for the job answers nothing.
const typingPause = 700 * time.Millisecond

// errNoAnswer says that the user put a question off, or could not be asked.
var errNoAnswer = errors.New("the question was not answered")

// console is this process's one terminal. Whoever relays it to a job holds it, and takes the questions meanwhile.
var console = struct {
	sync.RWMutex
	questions chan *question
}{questions: make(chan *question)}

func holdConsole() (release func()) {
	console.RLock()
	return console.RUnlock
}

// question is one call of Ask.
type question struct {
	wanted  context.Context
	lines   []string
	choices int
	answer  chan int // the index of the choice; it is closed if there is none
}

// Ask has the user choose one of up to nine answers, also while Attach or
// Foreground relays the terminal. The question goes away when ctx ends.
func Ask(ctx context.Context, wording string, choices []string) (index int, err error) {
	q := &question{wanted: ctx, lines: []string{"tyba-sidecar: " + wording}, choices: len(choices), answer: make(chan int, 1)}
	for i, choice := range choices {
		q.lines = append(q.lines, fmt.Sprintf("  %d. %s", i+1, choice))
	}
	q.handOver()
	if index, answered := <-q.answer; answered {
		return index, nil
	}
	return 0, errors.Join(errNoAnswer, ctx.Err())
}

// handOver gives the question to whoever holds the console, or puts it if nobody does.
func (q *question) handOver() {
	for !console.TryLock() {
		select {
		case console.questions <- q:
			return
		case <-q.wanted.Done():
			q.drop()
			return
		case <-time.After(recheckTime):
		}
	}
	defer console.Unlock()
	q.put(q.wanted)
}

func (q *question) drop() { close(q.answer) }

// put shows the question below the cursor, waits for the answer, and erases it.
func (q *question) put(ctx context.Context) {
	defer q.drop()
	in, out := os.Stdin, os.Stderr
	if _, background := jobControl(in); background || !isTerminal(in) || !isTerminal(out) {
		return
	}
	settings := settingsOf(in)
	apply(in, raw(settings))
	defer apply(in, settings)

	shown := ansi.Hardwrap(text.Visible(strings.Join(q.lines, "\n"))+"\nType a number and Enter, or Escape: ",
		max(sizeOf(out).orDefault().Cols-2, 1), true)
	rows := strings.Count(shown, "\n") + 1
	// Room is made first, so that the saved place of the cursor does not scroll away.
	_, _ = out.WriteString(strings.Repeat("\n", rows) + ansi.CursorUp(rows) + ansi.SaveCursor +
		"\r\n" + ansi.EraseScreenBelow + ansi.ResetStyle + strings.ReplaceAll(shown, "\n", "\r\n"))
	defer func() {
		_, _ = out.WriteString(ansi.RestoreCursor + "\r\n" + ansi.EraseScreenBelow + ansi.RestoreCursor)
	}()

	var draft Draft
	buffer, deafUntil := make([]byte, bufferSize), time.Now().Add(typingPause)
	for ctx.Err() == nil && q.wanted.Err() == nil {
		if firstReadable(new(unix.NsecToTimeval(recheckTime.Nanoseconds())), in) == nil {
			continue
		}
		n, err := in.Read(buffer)
		if err != nil {
			return
		}
		edit := draft.Press(buffer[:n])
		typed := bytes.TrimSpace([]byte(edit.Line + draft.Text()))
		isChoice := len(typed) == 1 && typed[0] >= '1' && int(typed[0]-'1') < q.choices
		switch {
		case edit.Interrupted:
			return
		case isReport(buffer[:n]):
		case time.Now().Before(deafUntil) || len(typed) > 0 && !isChoice:
			draft.Clear()
			deafUntil = time.Now().Add(typingPause)
		case edit.Entered && isChoice:
			q.answer <- int(typed[0] - '1')
			return
		}
		_, _ = out.WriteString(ansi.EraseLineRight + draft.Text() + strings.Repeat("\b", len(draft.Text())))
	}
}
