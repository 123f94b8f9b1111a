package logfile_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/data/logfile"
	"tyba-sidecar/internal/core/data/redact"
	"tyba-sidecar/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	m.Run()
}

type recording struct {
	logfile.Log
	*logfile.Recorder
	t       rapid.TB
	secrets *redact.Source
}

func record(t rapid.TB, dir string) recording {
	r := recording{Log: logfile.Log(filepath.Join(dir, "run.log")), t: t, secrets: redact.Following()}
	var err error
	r.check(r.Reset())
	r.Recorder, err = r.Record(r.secrets)
	r.check(err)
	return r
}

func (r recording) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r recording) print(s string) {
	_, err := r.Input.WriteString(s)
	r.check(err)
}

func (r recording) stored() string {
	r.check(r.Flush())
	all, err := r.Text()
	r.check(err)
	return all
}

func TestALogIsPlainAndMaskedHoweverWritesFall(t *testing.T) {
	dir := t.TempDir()
	becomes := map[string]string{
		"olá ": "olá ", "\x1b[1mbold\x1b[m": "bold", "line\r\n": "line\n",
		"hunter2 ": "*** ", "hun\x1b[31mter2 ": "*** ", "caf\xe9-key ": "*** ",
	}
	rapid.Check(t, func(t *rapid.T) {
		r := record(t, dir)
		defer r.Input.Close()
		r.secrets.Add("hunter2", "caf\xe9-key")
		want := ""
		for _, part := range rapid.SliceOf(rapid.SampledFrom(slices.Sorted(maps.Keys(becomes)))).Draw(t, "parts") {
			cut := rapid.IntRange(0, len(part)).Draw(t, "cut")
			r.print(part[:cut])
			r.print(part[cut:])
			want += becomes[part]
		}
		if got := r.stored(); got != want {
			t.Fatalf("log = %q, want %q", got, want)
		}
	})
}

func TestALongLogKeepsItsStartAndItsEndInWholeCharacters(t *testing.T) {
	dir := t.TempDir()
	r := record(t, dir)
	r.print("start " + strings.Repeat("世", 6<<20) + "end")
	all := r.stored()
	if !strings.HasPrefix(all, "start") || strings.Count(all, "left out") != 1 || len(all) > 16<<20 || !utf8.ValidString(all) {
		t.Errorf("%d bytes, from %.20q; valid: %t", len(all), all, utf8.ValidString(all))
	}
	if tail := r.Tail(5); tail != "世世end" {
		t.Errorf("tail = %q", tail)
	}
	if recent := r.Recent(7); recent != "世end" {
		t.Errorf("recent = %q", recent)
	}
	r.check(r.Reset())
	if left, _ := os.ReadDir(dir); len(left) != 1 || r.Tail(5) != "" {
		t.Errorf("a reset left %v, ending %q", left, r.Tail(5))
	}
}

type writerTo chan string

func (w writerTo) Write(p []byte) (int, error) { w <- string(p); return len(p), nil }

func TestMaskingAgainCleansTheDiskAndKeepsFollowers(t *testing.T) {
	r := record(t, t.TempDir())
	followed, ended := make(writerTo, 8), make(chan struct{})
	r.print("not-yet-secret\n")
	r.stored()
	go func() {
		_ = r.Follow(context.Background(), ended, followed)
		close(followed)
	}()
	<-followed

	r.secrets.Add("not-yet-secret")
	r.stored()
	r.print("more\n")
	if got := r.stored(); got != "***\nmore\n" {
		t.Errorf("log = %q", got)
	}
	close(ended)
	if <-followed != "more\n" {
		t.Error("the follower missed what came after")
	}
}
