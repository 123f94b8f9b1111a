package rpc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"go.lsp.dev/jsonrpc2"
	"pgregory.net/rapid"
)

const refused = "<refused>"

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

// readAll lists each body or refusal up to the end of the input.
func readAll(in io.Reader) (got []string) {
	for r := newFrameReader(in); ; {
		body, err := r.next()
		if _, ok := errors.AsType[*jsonrpc2.Error](err); ok {
			body = []byte(refused)
		} else if err != nil {
			return got
		}
		got = append(got, string(body))
	}
}

func TestFrames(t *testing.T) {
	padded := func(length int) string { return "X: " + strings.Repeat("x", length-len("X: \r\n")) + "\r\n" }
	for name, c := range map[string]struct {
		in   string
		want []string
	}{
		"other headers, any case":  {"content-type: a; charset=utf-8\r\ncontent-length:2\r\nX-Y: z\r\n\r\n{}", []string{"{}"}},
		"bare newlines":            {"Content-Length: 2\n\n{}\n", []string{"{}"}},
		"empty body":               {frame(""), []string{""}},
		"no length":                {"Content-Type: a\r\n\r\n{}", []string{refused}},
		"negative length":          {"Content-Length: -2\r\n\r\n{}", []string{refused}},
		"length past int64":        {"Content-Length: 99999999999999999999\r\n\r\n{}", []string{refused}},
		"JSON with no header":      {`{"id":1}` + "\n", []string{refused}},
		"length in characters":     {"Content-Length: 3\r\n\r\n\"é\"", []string{`"é`, refused}},
		"header line at the limit": {padded(maxHeaderLine) + frame("{}"), []string{"{}"}},
		"header line just over":    {"Content-Length: 2\r\n" + padded(maxHeaderLine+1) + "\r\n{}", []string{refused}},
		"header line far over":     {padded(4 << 20), []string{refused}},
		"body at the limit":        {frame(strings.Repeat(" ", maxMessage)), []string{strings.Repeat(" ", maxMessage)}},
		"body just over":           {frame(frame("1") + strings.Repeat(" ", maxMessage+1-len(frame("1")))), []string{refused}},
	} {
		if got, want := readAll(strings.NewReader(c.in+frame("next"))), append(c.want, "next"); !slices.Equal(got, want) {
			t.Errorf("%s: got %.40q, want %.40q", name, got, want)
		}
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestAGigabyteIsNeverBuffered(t *testing.T) {
	const size = 1 << 30
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := readAll(io.MultiReader(
		strings.NewReader(fmt.Sprintf("Content-Length: %d\r\n\r\n", size)), io.LimitReader(zeros{}, size), strings.NewReader(frame("next"))))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !slices.Equal(got, []string{refused, "next"}) || used > maxMessage {
		t.Errorf("got %q, using %d bytes", got, used)
	}
}

func TestFramesSurviveJunkAndChunking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bodies := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.Map(rapid.String(), frame))).Draw(t, "bodies")
		var in strings.Builder
		for _, body := range bodies {
			in.WriteString(rapid.StringMatching(`|[{}"\x00é][ -~\r\n]*`).Draw(t, "junk") + frame(body))
		}
		chunked := rapid.SampledFrom([]func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader})
		got := readAll(chunked.Draw(t, "reader")(strings.NewReader(in.String())))
		got = slices.DeleteFunc(got, func(body string) bool { return body == refused })
		if !slices.Equal(got, bodies) {
			t.Fatalf("got %q", got)
		}
	})
}

func FuzzFrames(f *testing.F) {
	for _, seed := range []string{frame("{}") + frame("[]"), "Content-Length: 99999999999\r\n\r\n", "a: b\n\n", "Content-Length: x" + frame("1")} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, in []byte) {
		got := readAll(bytes.NewReader(in))
		if slow := readAll(iotest.OneByteReader(bytes.NewReader(in))); !slices.Equal(got, slow) {
			t.Fatalf("whole: %q; byte by byte: %q", got, slow)
		}
		for _, body := range got {
			if body != refused && !bytes.Contains(in, []byte("\n"+body)) {
				t.Fatalf("invented the body %q", body)
			}
		}
		if got := readAll(strings.NewReader(frame(string(in)))); !slices.Equal(got, []string{string(in)}) {
			t.Fatalf("as a body it became %q", got)
		}
	})
}
