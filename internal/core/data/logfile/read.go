// Package logfile keeps what setup or a headless agent printed. No byte
// reaches the disk before it is made plain and masked.
package logfile

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/text"
)

// A log is a file that holds its start and, once that is full, numbered parts
// of which the last two are kept: 16 MiB in all.
const (
	startSize = 8 << 20
	partSize  = 4<<20 - 1024
	keptParts = 2
)

const gap = "\n[… output left out: a log keeps its start and its end …]\n"

// Log is the path of a log's first file.
type Log string

func (l Log) part(n int) string {
	if n == 0 {
		return string(l)
	}
	return string(l) + "." + strconv.Itoa(n)
}

// parts lists the numbers of the files that exist, in order.
func (l Log) parts() (numbers []int) {
	names, _ := store.Names(filepath.Dir(string(l)))
	for _, name := range names {
		if rest, ok := strings.CutPrefix(name, filepath.Base(string(l))); ok {
			n, _ := strconv.Atoi(strings.TrimPrefix(rest, "."))
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Reset empties the log for a new run.
func (l Log) Reset() error {
	for _, n := range l.parts() {
		if err := store.IgnoreMissing(os.Remove(l.part(n))); err != nil {
			return err
		}
	}
	return store.WriteFile(string(l), nil)
}

// Text is all that the log holds.
func (l Log) Text() (string, error) {
	var all strings.Builder
	ended := make(chan struct{})
	close(ended)
	err := l.Follow(context.Background(), ended, &all)
	return all.String(), err
}

// Tail is the log's last characters.
func (l Log) Tail(characters int) string {
	all, _ := l.Text() // what cannot be read is left out of a summary
	return text.Last(all, characters)
}

// Recent is about the last bytes of the log. Unlike Tail it reads no more than those, and only of the newest part.
func (l Log) Recent(bytes int64) string {
	file, err := os.Open(l.part(slices.Max(append(l.parts(), 0))))
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd) // What cannot be read is left out of a summary.
	end, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-bytes), bytes))
	return strings.ToValidUTF8(string(end), "")
}

// Follow copies the log to out as it grows, in whole characters, until ended
// is closed and all is copied.
func (l Log) Follow(ctx context.Context, ended <-chan struct{}, out io.Writer) error {
	const fastest, slowest = 15 * time.Millisecond, 200 * time.Millisecond
	reader := follower{log: l, out: out, number: -1, buffer: make([]byte, 0, 64<<10)}
	defer func() { reader.file.Close() }()
	for wait := fastest; ; wait = min(2*wait, slowest) {
		if copied, err := reader.catchUp(); err != nil {
			return err
		} else if copied {
			wait = fastest
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ended:
			_, err := reader.catchUp()
			return err
		case <-time.After(wait):
		}
	}
}

type follower struct {
	log    Log
	out    io.Writer
	file   *os.File
	number int
	buffer []byte
}

func (f *follower) catchUp() (copied bool, err error) {
	for {
		// Listed before reading: a part is complete once the next one exists.
		parts := f.log.parts()
		next := slices.IndexFunc(parts, func(n int) bool { return n > f.number })
		for f.file != nil {
			n, err := f.file.Read(f.buffer[len(f.buffer):cap(f.buffer)])
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return copied, err
			}
			data := f.buffer[:len(f.buffer)+n]
			whole := text.WholeRunes(data)
			if _, err := f.out.Write(data[:whole]); err != nil {
				return copied, err
			}
			f.buffer, copied = append(f.buffer[:0], data[whole:]...), true
		}
		if next < 0 {
			return copied, nil
		}
		file, err := os.Open(f.log.part(parts[next]))
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return copied, err
		}
		f.file.Close()
		skipped := parts[next] > f.number+1
		f.file, f.number = file, parts[next]
		if skipped {
			if _, err := io.WriteString(f.out, gap); err != nil {
				return copied, err
			}
		}
	}
}
