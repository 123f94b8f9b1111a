package toolchain

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/testenv"
)

// gitList has git itself read the copy that a sandbox gets.
func gitList(t *testing.T, home string, entries []git.Entry, tokens bool) string {
	t.Helper()
	cmd := exec.Command("git", "config", "--file", "-", "--list", "-z")
	cmd.Dir, cmd.Stdin = home, strings.NewReader(copyOf(Git(home, entries, tokens), home+"/.gitconfig"))
	out, err := cmd.Output()
	testenv.Must(t, err)
	return string(out)
}

func global(key, value string) git.Entry { return git.Entry{Scope: "global", Key: key, Value: value} }

func TestGitReadsBackWhatWasSet(t *testing.T) {
	home := newHome(t)
	rapid.Check(t, func(r *rapid.T) {
		key := "url." + rapid.StringMatching(`[a-zA-Z.\\"\] #;é]{0,9}`).Draw(r, "subsection") + ".insteadof"
		value := rapid.StringMatching(`[a-z\\"\n\t #;=é\[]{0,12}`).Draw(r, "value")
		if got := gitList(t, home, []git.Entry{global(key, value)}, true); got != key+"\n"+value+"\x00" {
			r.Fatalf("git read %q", got)
		}
	})
}

func TestGitKeepsSigningAndDropsLogins(t *testing.T) {
	home := newHome(t)
	entries := []git.Entry{
		{Scope: "global", Key: "commit.gpgsign", Bare: true}, {Scope: "local", Key: "core.bare", Value: "false"},
		global("include.path", "~/more"), global("includeif.gitdir:~/work/.path", "~/work.inc"),
		global("credential.helper", "store"), global("credential.https://example.helper", "store"), global("github.token", "x"),
	}
	if got := gitList(t, home, entries, false); got != "credential.helper\n\x00commit.gpgsign\x00" {
		t.Errorf("git read %q", got)
	}
	if got := gitList(t, home, entries, true); got != "commit.gpgsign\x00github.token\nx\x00" {
		t.Errorf("with tokens git read %q", got)
	}
}

func TestGitShowsOnlyFilesThatTheUserNamed(t *testing.T) {
	home := newHome(t, "hooks/pre-commit", "message", "private", ".config/git/ignore", ".config/git/credentials")
	wantMounts(t, home, Git(home, []git.Entry{
		global("core.hookspath", "~/hooks"), global("commit.template", home+"/message"), global("init.templatedir", "~/"),
		{Scope: "local", Key: "core.excludesfile", Value: "~/private"},
	}, false), ".config/git/attributes .config/git/ignore hooks message")
}
