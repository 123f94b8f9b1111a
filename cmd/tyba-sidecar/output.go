package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/text"
)

// The rules of output: results go to stdout, and all else to stderr. Whatever a
// repository or a program wrote passes through package text first.

const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func paint(out *os.File, colour, s string) string {
	if os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" || !isTerminal(out) {
		return s
	}
	return "\x1b[" + colour + "m" + s + "\x1b[m"
}

func report(failure *fault.Error) {
	fmt.Fprintln(os.Stderr, paint(os.Stderr, red, "error:"), text.Visible(strings.TrimSpace(failure.Message)))
	if failure.Hint != "" {
		fmt.Fprintln(os.Stderr, paint(os.Stderr, faint, "hint: "), text.Visible(failure.Hint))
	}
	suggest(failure.Next)
}

// suggest shows offers as the commands that carry them out.
func suggest(offers []api.Offer) {
	for _, offer := range offers {
		fmt.Fprintln(os.Stderr, paint(os.Stderr, faint, "hint: "), text.Line(offer.String()))
	}
}

func notify(notices ...string) {
	for _, notice := range notices {
		fmt.Fprintln(os.Stderr, paint(os.Stderr, yellow, "note:"), text.Line(notice))
	}
}

// notifyOf gives a session's notices and, if it is in trouble, the way out.
func notifyOf(s api.Session) {
	notify(s.Notices...)
	if s.Summary.Level == api.LevelError || s.Summary.Level == api.LevelAttention {
		suggest(s.Summary.Next)
	}
}

// notifyNew gives the notices that a session has gained.
func notifyNew(before, after api.Session) {
	for _, notice := range after.Notices {
		if !slices.Contains(before.Notices, notice) {
			notify(notice)
		}
	}
}

// say prints one line of a result.
func say(format string, args ...any) { fmt.Println(text.Line(fmt.Sprintf(format, args...))) }

// show prints a result as JSON if that was asked for, and otherwise for a person.
func show[T any](a *app, result T, err error, human func(T)) error {
	if err != nil {
		return err
	} else if !a.json {
		human(result)
		return nil
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

func table(rows [][]string) {
	var all strings.Builder
	out := tabwriter.NewWriter(&all, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = text.Line(cell)
		}
		fmt.Fprintln(out, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	out.Flush()
	fmt.Print(all.String())
}

// announceIfSlow tells a person at a terminal what they are waiting for, unless
// the timer is stopped soon.
func announceIfSlow(what string) *time.Timer {
	return time.AfterFunc(time.Second, func() {
		if isTerminal(os.Stderr) {
			fmt.Fprintln(os.Stderr, paint(os.Stderr, faint, what))
		}
	})
}
