package screen

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// trailingBlanks matches how tmux tells a cell that was erased from one never used.
var trailingBlanks = regexp.MustCompile(`(\x1b\[[0-9;:]*m| )+\n`)

// oracle is a tmux server, which shows each output in a new pane.
type oracle struct {
	dir   string
	panes int
}

func newOracle(t *testing.T) *oracle {
	dir, err := os.MkdirTemp("/tmp", "tmux")
	if err != nil {
		t.Fatal(err)
	}
	o := &oracle{dir: dir}
	o.tmux(t, "-f", os.DevNull, "new", "-d", "-x", fmt.Sprint(testCols), "-y", fmt.Sprint(testRows), "cat")
	t.Cleanup(func() {
		o.tmux(t, "kill-server")
		_ = os.RemoveAll(dir)
	})
	return o
}

func (o *oracle) tmux(t rapid.TB, args ...string) string {
	cmd := exec.Command("tmux", append([]string{"-u", "-S", filepath.Join(o.dir, "s")}, args...)...)
	cmd.Env = append(os.Environ(), "HOME="+o.dir, "SHELL=/bin/sh", "LC_ALL=C.UTF-8")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

// show returns the text, colours, cursor and modes that output leads to.
func (o *oracle) show(t rapid.TB, output string) string {
	o.panes++
	file := filepath.Join(o.dir, fmt.Sprint(o.panes))
	if err := os.WriteFile(file, []byte(output+"\x1b]2;end\a"), 0o600); err != nil {
		t.Fatal(err)
	}
	o.tmux(t, "new-window", "stty raw -echo; exec cat "+file+" -")
	query := []string{"display", "-p", "#{pane_title} #{cursor_x},#{cursor_y} #{alternate_on}#{cursor_flag}#{insert_flag}" +
		"#{mouse_button_flag}#{mouse_sgr_flag} #{scroll_region_upper},#{scroll_region_lower}"}
	for y := range testRows {
		query = append(query, ";", "capture-pane", "-p", "-e", "-S", fmt.Sprint(y), "-E", fmt.Sprint(y))
	}
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); {
		if shown := o.tmux(t, query...); strings.HasPrefix(shown, "end ") {
			o.tmux(t, "kill-window")
			return trailingBlanks.ReplaceAllString(shown, "\n")
		}
	}
	t.Fatal("tmux never showed the output")
	return ""
}

func TestTmuxShowsASnapshotAsItShowsTheOutput(t *testing.T) {
	o := newOracle(t)
	// Terminals disagree on moving from a pending wrap and on cutting a wide
	// character, so only the last step leaves either.
	steps := sequences("\x1b[#;#Htext", "\x1b[#;#Ha line longer than the screen",
		"\r\n", "\r\n\n\n", "\r\tx", "\r\x1b[#A", "\r\x1b[#B", "\r\x1b[#Cx", "\x1b[9G\x1b[#Dx", "\x1b[#E", "\x1b[#F", "\r\x1b[#d",
		"\x1b[#G\x1b[J", "\x1b[#G\x1b[1J", "\x1b[#G\x1b[K", "\x1b[#G\x1b[1K", "\x1b[#G\x1b[#X", "\x1b[3G\x1b[2@", "\x1b[#G\x1b[#P",
		"\x1b[r\x1b[#H\x1b[L", "\x1b[2;5r\x1b[3H\x1b[#M", "\x1b[#S", "\x1b[#T", "\r=\x1b[4b", "\x1b[2;4r", "\x1b[r", "\r\x1bM", "\x1bE",
		"\x1b[#;#H\x1b7\x1b[H\x1b[1m\x1b8x", "\x1b[1;3;4;7m", "\x1b[22;23;24;27m", "\x1b[m", "\x1b[31m", "\x1b[38;5;1#m", "\x1b[38;2;#;#;#m", "\x1b[4:3m",
		"\r\x1b[42mgreen\x1b[49m", "\r\x1b[?1049h", "\x1b[?1049h\x1b[?1049l\r", "\x1b[?25l", "\x1b[?1002;1006h", "\r\x1b[4hin\x1b[4l")
	rapid.Check(t, func(t *rapid.T) {
		output := strings.Join(rapid.SliceOfN(steps, 10, 30).Draw(t, "steps"), "")
		output += rapid.SampledFrom([]string{"", "\r123456789ab日本e\u0301🙂", "\r0123456789日", "\r0123456789ab"}).Draw(t, "last")
		// What follows shows that the pen and the screen underneath are right too.
		more := rapid.SampledFrom([]string{"!", "\r\x1b[?1049h\x1b[?1049l!"}).Draw(t, "more")
		snapshot := string(fed(output).Snapshot(true))
		if want, got := o.show(t, output+more), o.show(t, snapshot+more); got != want {
			t.Fatalf("%q gave\n%q, want\n%q", snapshot, got, want)
		}
	})
}
