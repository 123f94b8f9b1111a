package env

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/testenv"
)

// countProbe, in a start-up file, lets probes count how often it was read.
const countProbe = "echo >>~/probes\n"

type scratch struct {
	testing.TB
	home, cache string
}

// newScratch makes a user whose login shell has one start-up file.
func newScratch(t testing.TB, shell, file, text string) scratch {
	path, err := exec.LookPath(shell)
	testenv.Must(t, err)
	home := t.TempDir()
	for name, value := range (vars{"HOME": home, "SHELL": path, "ZDOTDIR": home, "XDG_CONFIG_HOME": home + "/.config", "PATH": "/caller:/usr/bin:/bin"}) {
		t.Setenv(name, value)
	}
	write(t, filepath.Join(home, file), countProbe+text+"\n")
	return scratch{t, home, home + "/data/login.json"}
}

func (s scratch) load() *User {
	return LoadUser(s.Context(), s.cache, func() { s.Error("a new cache was to be refreshed") })
}

func (s scratch) wantProbes(want int) {
	s.Helper()
	if lines, _ := os.ReadFile(s.home + "/probes"); len(lines) != want {
		s.Errorf("the shell was asked %d times, want %d", len(lines), want)
	}
}

func (s scratch) wantFirstOnPath(user *User, dir string) {
	s.Helper()
	if !strings.HasPrefix(user.Path(), dir+":") {
		s.Errorf("PATH = %q, want %s first; notice %q", user.Path(), dir, user.Notice())
	}
}

func (s scratch) ageCache() {
	cached, _ := readLogin(s.cache)
	cached.At -= int64(2 * refreshAfter / time.Second)
	testenv.Must(s, store.Write(s.cache, cached))
}

func TestLoginPath(t *testing.T) {
	const posix = "printf 'banner\\0no newline'; read answer; sleep 3 &\nexport PATH=.:/tool::bin:$PATH:/tool KEY='a\nb'"
	for _, c := range [][3]string{
		{"dash", ".profile", posix},
		{"bash", ".bash_profile", posix},
		{"bash", ".bashrc", "case $- in *i*) ;; *) return;; esac\n" + posix},
		{"zsh", ".zshrc", posix},
		{"fish", ".config/fish/config.fish", "echo banner; read answer; set -gx PATH . /tool $PATH; set -gx KEY 'a\nb'"},
	} {
		t.Run(c[0]+" "+filepath.Base(c[1]), func(t *testing.T) {
			s := newScratch(t, c[0], c[1], c[2])
			// With this folder present, fish does not generate completions in the background.
			testenv.Must(t, os.MkdirAll(s.home+"/.local/share/fish/generated_completions", 0o700))
			testenv.Must(t, os.MkdirAll(s.home+"/.cache/fish/generated_completions", 0o700))
			user := s.load()
			s.wantFirstOnPath(user, "/tool")
			if strings.Count(user.Path(), "/tool") != 1 || strings.Contains(user.Path(), "/caller") || user.Notice() != "" {
				t.Errorf("PATH = %q, notice %q", user.Path(), user.Notice())
			}
			if got := user.Pick(t.Context(), "KEY")["KEY"]; got != "a\nb" {
				t.Errorf("KEY = %q", got)
			}
			s.wantProbes(1)
		})
	}
}

func TestBashrcIsReadOnce(t *testing.T) {
	s := newScratch(t, "bash", ".bashrc", "PATH=/tool:$PATH")
	write(t, s.home+"/.profile", ". ~/.bashrc")
	s.wantFirstOnPath(s.load(), "/tool")
	s.wantProbes(1)
}

func TestCacheLastsUntilAStartupFileChanges(t *testing.T) {
	s := newScratch(t, "zsh", ".zshrc", "PATH=/one:$PATH")
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { s.wantFirstOnPath(s.load(), "/one") })
	}
	callers.Wait()
	s.wantProbes(1)
	write(t, s.home+"/.zshrc", countProbe+"PATH=/two:$PATH")
	s.wantFirstOnPath(s.load(), "/two")
	s.wantFirstOnPath(s.load(), "/two")
	s.wantProbes(2)
	write(t, s.cache, "damaged")
	s.wantFirstOnPath(s.load(), "/two")
}

func TestOldCacheIsServedAndRefreshed(t *testing.T) {
	s := newScratch(t, "dash", ".profile", ". ~/sourced")
	write(t, s.home+"/sourced", "PATH=/one:$PATH")
	s.load()
	write(t, s.home+"/sourced", "PATH=/two:$PATH")
	s.ageCache()
	asked := 0
	s.wantFirstOnPath(LoadUser(t.Context(), s.cache, func() { asked++ }), "/one")
	if asked != 1 {
		t.Errorf("refresh was called %d times", asked)
	}
	testenv.Must(t, Refresh(t.Context(), s.cache))
	testenv.Must(t, Refresh(t.Context(), s.cache))
	s.wantFirstOnPath(s.load(), "/two")
	s.wantProbes(2)

	write(t, s.home+"/sourced", "exit")
	s.ageCache()
	testenv.Must(t, Refresh(t.Context(), s.cache))
	s.wantFirstOnPath(s.load(), "/two")
}

func TestFailedProbeFallsBackOnce(t *testing.T) {
	defer func(usual time.Duration) { probeTimeout = usual }(probeTimeout)
	probeTimeout = 2 * time.Second
	for text, notice := range (vars{"trap '' TERM HUP; sleep 600": "did not answer within", "exit 1": "gave no answer", "yes": "login shell"}) {
		s := newScratch(t, "dash", ".profile", text)
		for range 2 {
			user := s.load()
			s.wantFirstOnPath(user, "/caller")
			if !strings.Contains(user.Notice(), notice) {
				t.Errorf("%s: notice %q", text, user.Notice())
			}
		}
		s.wantProbes(1)
	}
}

func TestCancelledProbeIsNotCached(t *testing.T) {
	s := newScratch(t, "dash", ".profile", "PATH=/tool:$PATH")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	LoadUser(ctx, s.cache, nil)
	s.wantFirstOnPath(s.load(), "/tool")
}

func TestStartupFileThatRunsUsIsNotProbedAgain(t *testing.T) {
	s := newScratch(t, "dash", ".profile", "")
	t.Setenv(probeMarker, "1")
	s.wantFirstOnPath(s.load(), "/caller")
	s.wantProbes(0)
}

func TestPick(t *testing.T) {
	s := newScratch(t, "dash", ".profile", "export APP_KEY=from-login APP_URL=from-login")
	t.Setenv("APP_URL", "from-caller")
	s.load()
	if cached, _ := os.ReadFile(s.cache); strings.Contains(string(cached), "from-") || !strings.Contains(string(cached), "APP_KEY") {
		t.Errorf("cache = %s", cached)
	}
	user := s.load()
	if got := user.Pick(t.Context(), "APP_URL", "ABSENT"); !maps.Equal(got, vars{"APP_URL": "from-caller"}) {
		t.Errorf("got %q", got)
	}
	s.wantProbes(1)
	for range 2 {
		if got := user.Pick(t.Context(), "APP_*"); !maps.Equal(got, vars{"APP_KEY": "from-login", "APP_URL": "from-caller"}) {
			t.Errorf("got %q", got)
		}
	}
	s.wantProbes(2)
}

func TestPickRespectsWhatWasUnsetInATerminal(t *testing.T) {
	s := newScratch(t, "dash", ".profile", "export APP_KEY=metered ONE=1 TWO=2 THREE=3")
	for name, value := range s.load().vars {
		if name != "APP_KEY" && name != probeMarker {
			t.Setenv(name, value)
		}
	}
	if got := s.load().Pick(t.Context(), "APP_KEY"); len(got) > 0 {
		t.Errorf("got %q", got)
	}
	s.wantProbes(1)
}

func TestBaseline(t *testing.T) {
	s := newScratch(t, "dash", ".profile", "PATH=/tool:/bin")
	for name, value := range (vars{"USER": "", "LOGNAME": "", "LANG": "", "TMPDIR": "relative", "TERM": "dumb", "COLORTERM": "truecolor", "LC_TIME": "C", "TOKEN": "x"}) {
		t.Setenv(name, value)
	}
	name, err := exec.Command("id", "-un").Output()
	testenv.Must(t, err)
	plain, terminal := s.load().Baseline(false).Vars, s.load().Baseline(true).Vars
	for key, want := range (vars{"PATH": "/tool:/bin", "HOME": s.home, "USER": strings.TrimSpace(string(name)), "LANG": defaultLang, "TMPDIR": "/tmp", "LC_TIME": "C", "TOKEN": "", "TERM": ""}) {
		if plain[key] != want {
			t.Errorf("%s = %q, want %q", key, plain[key], want)
		}
	}
	if terminal["TERM"] != defaultTerm || terminal["COLORTERM"] != "truecolor" {
		t.Errorf("with a terminal: %q", terminal)
	}
}

func TestLookPath(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, file := range []string{"tool", "plain/tool", "folder/tool/x", "bin/tool"} {
		write(t, filepath.Join(dir, file), "")
	}
	testenv.Must(t, os.Chmod("plain/tool", 0o644))
	path := ".::" + dir + "/plain:" + dir + "/folder:" + dir + "/bin"
	for name, want := range (vars{"tool": dir + "/bin/tool", dir + "/tool": dir + "/tool", "./tool": "", "absent": "", "": ""}) {
		if got, ok := LookPath(name, path); got != want || ok != (want != "") {
			t.Errorf("LookPath(%q) = %q, %v", name, got, ok)
		}
	}
}

func BenchmarkCachedUser(b *testing.B) {
	s := newScratch(b, "zsh", ".zshrc", "")
	s.load()
	for b.Loop() {
		s.load()
	}
}
