package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
)

// historyStep is a shell command that changes the checkout or git's settings.
func historyStep(t *rapid.T, rules bool) string {
	path := rapid.SampledFrom([]string{"a", "b.txt", "d", "d/x.txt", "d/e/y.bin", "sp ace.txt", "é.up"})
	p, q := path.Draw(t, "path"), path.Draw(t, "other")
	room := fmt.Sprintf(`room "%s"; `, p)
	steps := []string{
		room + fmt.Sprintf(`printf '%s' > "%s"`, rapid.SampledFrom([]string{`one\n`, `$Id$\ntwo\n`, `crlf\r\n`, ``, `\0bin`}).Draw(t, "content"), p),
		room + fmt.Sprintf(`ln -s "%s" "%s"`, q, p),
		fmt.Sprintf(`[ -L "%s" ] || [ ! -f "%[1]s" ] || chmod %s "%[1]s"`, p, rapid.SampledFrom([]string{"+x", "-x"}).Draw(t, "mode")),
		fmt.Sprintf(`if [ -f "%s" ]; then mv "%[1]s" moving; %s mv moving "%s"; fi`, q, room, p),
		room,
	}
	if rules {
		attributes := rapid.SampledFrom([]string{"*.txt eol=crlf", "*.txt ident", "*.up filter=upper", "*.bin filter=lfs", "* -text"}).Draw(t, "attributes")
		steps = []string{
			fmt.Sprintf(`echo '%s' > %s`, attributes, rapid.SampledFrom([]string{".gitattributes", ".git/info/attributes", "../.config/git/attributes"}).Draw(t, "where")),
			"git config " + rapid.SampledFrom([]string{"core.autocrlf true", "core.symlinks false", "filter.upper.smudge 'tr a-z A-Z'"}).Draw(t, "setting"),
		}
	}
	return rapid.SampledFrom(steps).Draw(t, "step")
}

// room clears a path, and whatever stands where its folders must be.
const room = `room() { for up in "${1%%/*}" "${1%/*}"; do [ "$up" = "$1" ] || { [ -d "$up" ] && [ ! -L "$up" ]; } || rm -f "$up"; done; rm -rf "$1"; mkdir -p "$(dirname "$1")"; }
`

// describe lists every entry of a worktree with its type, mode, target and bytes, then its index.
const describe = `cd "$1"; find . -path ./.git -prune -o -printf '%y %m %p %l\n' | sort
find . -type f ! -path ./.git -print0 | sort -z | xargs -0 -r sha256sum; git ls-files -s -v`

func TestASpareGivesWhatAColdCheckoutGives(t *testing.T) {
	t.Parallel()
	claims := 0
	testenv.Check(t, 20, func(rt *rapid.T) {
		u := testenv.NewUser(t)
		u.Sh("mkdir -p ../.config/git; git lfs install --skip-repo; git config filter.upper.clean 'tr A-Z a-z'; echo start > b.txt; echo start > é.up")
		evolve := func(label string) {
			for range rapid.IntRange(1, 6).Draw(rt, label) {
				u.Sh(room + historyStep(rt, rapid.IntRange(0, 7).Draw(rt, "kind") == 7) + "\ngit add -A; git commit -q --allow-empty -m step")
			}
		}
		evolve("before")
		u.Sh("tyba-sidecar warm")
		spares, _ := filepath.Glob(filepath.Join(u.Home, ".local/share/tyba-sidecar/repos/*/spares/*/tree"))
		var spare os.FileInfo
		if len(spares) > 0 {
			spare, _ = os.Stat(spares[0])
		}
		evolve("after")
		base := rapid.SampledFrom([]string{"HEAD", "HEAD~"}).Draw(rt, "base")
		session := testenv.JSON[api.Session](u, "new", "--no-agent", "--base", base)
		if made, _ := os.Stat(session.Path); spare != nil && os.SameFile(spare, made) {
			claims++
		}
		u.Sh(`git worktree add -q --detach ../cold "$1"`, base)
		if got, want := u.Sh(describe, session.Path), u.Sh(describe, "../cold"); got != want {
			rt.Fatalf("from a spare:\n%s\ncold:\n%s", got, want)
		}
	})
	if claims == 0 {
		t.Error("no session came from a spare, so nothing was compared")
	}
}

func TestOneOfSeveralProcessesClaimsTheSpare(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write("file", "content")
	u.Commit()
	u.Sh("tyba-sidecar warm")
	inode := u.Sh("stat -c %i ../.local/share/tyba-sidecar/repos/*/spares/*/tree/file")
	u.Sh(`for n in 1 2 3 4 5 6; do tyba-sidecar new --no-agent >/dev/null & pids="$pids $!"; done; for pid in $pids; do wait $pid; done`)
	inodes := strings.Fields(u.Sh("stat -c %i ../tyba-worktrees/*/*/file"))
	if len(inodes) != 6 || strings.Count(" "+strings.Join(inodes, "  ")+" ", " "+inode+" ") != 1 {
		t.Errorf("the spare's file is %s; the sessions have %v", inode, inodes)
	}
}
