package redact

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/input/env"
	"tyba-sidecar/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	os.Exit(m.Run())
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestMask(t *testing.T) {
	long := strings.Repeat("0123456789abcdefghij", 11)
	for _, c := range []struct {
		secrets    []string
		text, want string
	}{
		{nil, "as it was", "as it was"},
		{[]string{"", "1", "true", "3000", "development", "    "}, "1 true 3000    development", "1 true 3000    development"},
		{[]string{"x7Qp", "hunter2", "482913"}, "a=x7Qp b=hunter2! c=482913", "a=*** b=***! c=***"},
		{[]string{"abcdef", "defghi"}, "<abcdefghi>", "<***>"},
		{[]string{"abcd", "abcdefgh", "abcdx"}, "abcdefg abcdefgh", "***efg ***"},
		{[]string{long}, "<" + long + ">", "<***>"},
		{[]string{`a"b\c`}, `{"key":"a\"b\\c"}`, `{"key":"***"}`},
		{[]string{strings.Repeat("x", 1<<20)}, strings.Repeat("x", 1<<20) + "!", "***!"},
	} {
		if got := string(New(c.secrets).Mask([]byte(c.text))); got != c.want {
			t.Errorf("masking %.40q in %.40q gave %.40q, want %q", c.secrets, c.text, got, c.want)
		}
	}
}

func TestWhatShellsPrintIsMasked(t *testing.T) {
	for _, secret := range []string{"HEAD's TAIL", `HEAD"$x\TAIL`, "HEADé€TAIL", "HEAD\tTAIL", "HEAD!`*'TAIL"} {
		for _, shell := range []string{"dash", "bash", "zsh"} {
			for _, locale := range []string{"C.UTF-8", "C"} {
				cmd := exec.Command(shell, "-c", `export -p; set; set -x; : "$KEY"; COPY=$KEY`)
				cmd.Env = []string{"KEY=" + secret, "LC_ALL=" + locale, "HOME=" + t.TempDir()}
				out, err := cmd.CombinedOutput()
				if err != nil || !bytes.Contains(out, []byte("HEAD")) {
					t.Fatalf("%s: %v: %s", shell, err, out)
				}
				for line := range strings.Lines(string(New([]string{secret}).Mask(out))) {
					if strings.Contains(line, "HEAD") || strings.Contains(line, "TAIL") {
						t.Errorf("%s in %s shows %s", shell, locale, line)
					}
				}
			}
		}
	}
}

// slowMask is the definition that the index and the writer must meet.
func slowMask(secrets []string, text string) string {
	hidden := make([]bool, len(text))
	for _, piece := range piecesOf(secrets) {
		for at := range len(text) {
			if strings.HasPrefix(text[at:], piece) {
				copy(hidden[at:], slices.Repeat([]bool{true}, len(piece)))
			}
		}
	}
	var out strings.Builder
	for at := range len(text) {
		if !hidden[at] {
			out.WriteByte(text[at])
		} else if at == 0 || !hidden[at-1] {
			out.WriteString(env.Mask)
		}
	}
	return out.String()
}

func agree(t rapid.TB, secrets []string, text string, size func() int) {
	want := slowMask(secrets, text)
	if got := string(New(secrets).Mask([]byte(text))); got != want {
		t.Fatalf("Mask gave %q, want %q", got, want)
	}
	var out strings.Builder
	source := Following()
	source.Add(secrets...)
	w := NewWriter(&out, source)
	for text != "" {
		n, err := io.WriteString(w, text[:min(size(), len(text))])
		if err != nil {
			t.Fatal(err)
		}
		text = text[n:]
	}
	if err := w.Close(); err != nil || out.String() != want {
		t.Fatalf("the writer gave %q, %v, want %q", out.String(), err, want)
	}
	for _, secret := range secrets {
		if !env.Trivial(secret) && !strings.Contains(secret, "*") && strings.Contains(want, secret) {
			t.Fatalf("%q still shows in %q", secret, want)
		}
	}
}

func TestAnyDivisionIntoWritesMasksTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[ab]{3,8}|[ab']{60,140}`), 1, 12).Draw(t, "secrets")
		parts := rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(secrets), rapid.StringMatching(`[ab ]{0,9}`))).Draw(t, "text")
		agree(t, secrets, strings.Join(parts, ""), func() int { return rapid.IntRange(1, 90).Draw(t, "write") })
	})
}

func FuzzMask(f *testing.F) {
	f.Add("abcdef\ndefghi\nit's", "abcdefghi it'\\''s", uint8(2))
	f.Add(strings.Repeat("ab", 70), strings.Repeat("ab", 99), uint8(63))
	f.Fuzz(func(t *testing.T, secrets, text string, size uint8) {
		agree(t, strings.Split(secrets, "\n"), text, func() int { return int(size) + 1 })
	})
}

func TestWriterHoldsBackOnlyWhatCouldBeginASecret(t *testing.T) {
	var out strings.Builder
	source := Following()
	source.Add("hunter2")
	w := NewWriter(&out, source)
	for _, step := range [][2]string{{"ready> ", "ready> "}, {"a hun", "a "}, {"ter2", "***"}, {" hunt", " "}, {"ing hu", "hunting "}} {
		out.Reset()
		if _, err := io.WriteString(w, step[0]); err != nil || out.String() != step[1] {
			t.Errorf("writing %q passed on %q, %v", step[0], out.String(), err)
		}
	}
	if err := w.Close(); err != nil || out.String() != "hunting hu" {
		t.Errorf("after Close: %q, %v", out.String(), err)
	}
}

func TestSourceFollowsFilesAndForgetsNothing(t *testing.T) {
	dir := t.TempDir()
	dotenv, pipe := filepath.Join(dir, ".env"), filepath.Join(dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	source := Following(pipe, dir, dotenv)
	want := func(masked string) {
		t.Helper()
		if got := string(source.Mask([]byte("value-1 value-2"))); got != masked {
			t.Errorf("got %q, want %q", got, masked)
		}
	}
	want("value-1 value-2")
	write(t, dotenv, "A=value-1")
	want("*** value-2")
	write(t, dotenv, "A=value-2")
	want("*** ***")
	write(t, dotenv, "")
	want("*** ***")
}

func TestPrintedDotenvShowsNoSecret(t *testing.T) {
	const text = "# keys\nDEBUG=true\nPORT=3000\nAPI_KEY=\"sk-abc123\"\nPIN=1234\nKEY=\"first-line\nc2Vjb25k==\"\n"
	dotenv := filepath.Join(t.TempDir(), ".env")
	write(t, dotenv, text)
	if got := string(Following(dotenv).Mask([]byte(text))); got != "# keys\nDEBUG=true\nPORT=3000\nAPI_KEY=\"***\"\n***\nKEY=***\n***\n" {
		t.Error(got)
	}
}

func TestSourceIsSafeForConcurrentUse(t *testing.T) {
	source := Following(filepath.Join(t.TempDir(), ".env"))
	var users sync.WaitGroup
	for i := range 8 {
		users.Go(func() {
			secret := fmt.Sprint("secret-", i)
			source.Add(secret)
			if got := string(source.Mask([]byte(secret))); got != env.Mask {
				t.Error(got)
			}
		})
	}
	users.Wait()
}

func BenchmarkWriter(b *testing.B) {
	var log []byte
	for i := 0; len(log) < 32<<10; i++ {
		log = fmt.Appendf(log, "npm http fetch GET 200 https://registry.example/package-%d.tgz %dms (cache miss)\n", i*7919, i)
	}
	for _, count := range []int{20, 30_000} {
		b.Run(fmt.Sprint(count, " secrets"), func(b *testing.B) {
			source := Following()
			secrets := []string{"https://hooks.example/abc"}
			for i := range count {
				secrets = append(secrets, fmt.Sprintf("%x-and-the-rest", uint64(i)*0x9e3779b97f4a7c15))
			}
			source.Add(secrets...)
			w := NewWriter(io.Discard, source)
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				_, _ = w.Write(log)
			}
		})
	}
}
