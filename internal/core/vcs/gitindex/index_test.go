package gitindex

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tyba-sidecar/internal/testenv"
)

type repository struct {
	*testing.T
	dir string
}

func newRepository(t *testing.T, options string) repository {
	r := repository{t, t.TempDir()}
	r.sh("git init -q -b main " + options + `; git config user.name T; git config user.email t@example.com
		mkdir -p d/e; for f in a b c d/e/f d/g; do echo base > $f; done; ln -s a link; git add -A; git commit -qm base`)
	return r
}

func (r repository) sh(script string) string {
	r.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (r repository) file() []byte {
	content, err := os.ReadFile(filepath.Join(r.dir, ".git/index"))
	testenv.Must(r, err)
	return content
}

func (r repository) index(idSize int) *Index {
	index, err := Decode(r.file(), idSize)
	testenv.Must(r, err)
	return index
}

func (r repository) write(index *Index) {
	testenv.Must(r, os.WriteFile(filepath.Join(r.dir, ".git/index"), index.Encode(), 0o600))
}

const everyKindOfEntry = `git checkout -qb other; echo other | tee a > b; git commit -qam other; git checkout -q main
	echo main | tee a > b; git commit -qam main; git merge other || git add b
	touch intended "$(printf 'odd\377\nname')"; git add -N intended; git add odd*
	git update-index --skip-worktree c; git update-index --assume-unchanged d/g
	git update-index --add --cacheinfo "100644,$(git rev-parse :c),$(printf 'long/%.0s' $(seq 900))x"`

func TestGitReadsWhatWasWrittenAgain(t *testing.T) {
	for options, idSize := range map[string]int{"": 20, "--object-format=sha256": 32} {
		for _, version := range []string{"3", "4"} {
			r := newRepository(t, options)
			r.sh(everyKindOfEntry + "; git update-index --index-version " + version)
			const describe = "git ls-files -s -v --debug | grep -v flags; git ls-files --resolve-undo; git diff --cached --name-status; git fsck"
			want := r.sh(describe)
			r.write(r.index(idSize))
			testenv.Equal(t, options+" version "+version, r.sh(describe), want)
		}
	}
}

func TestChangesOfTwoSidesAreJoined(t *testing.T) {
	r := newRepository(t, "")
	base := r.index(20)
	r.sh("echo one > a; mkdir h; touch h/i; git add -A; git rm -q b")
	one := r.index(20)
	r.sh("git reset -q --hard; echo two | tee d/e/f > h; git add -A")
	r.write(one.With(r.index(20).Since(base)).Replacing(base))
	// The tree shows whether a cached one was wrongly kept.
	testenv.Equal(t, "the changes", r.sh("git diff-tree -r --name-status HEAD $(git write-tree)"), "M\ta\nD\tb\nM\td/e/f\nA\th\n")
}

func TestPathsThatGitForbidsAreRefused(t *testing.T) {
	index := newRepository(t, "").index(20)
	index.Entries = index.Entries[:1]
	for _, path := range []string{"../x", "/x", "a//b", "a/", ".git/config", "a/.GIT/b", ".g\u200cit/x", "a/./b"} {
		index.Entries[0].Path = path
		if _, err := Decode(index.Encode(), 20); !errors.Is(err, ErrDamaged) {
			t.Errorf("%q: got %v", path, err)
		}
	}
}

func TestASplitIndexIsLeftToGit(t *testing.T) {
	r := newRepository(t, "")
	r.sh("git update-index --split-index")
	if _, err := Decode(r.file(), 20); !errors.Is(err, ErrAbridged) {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(Empty(20).Encode())
	entry := Entry{Path: "a/b", stat: []byte(strings.Repeat("\x00\x00\x81\xa4", 10)), id: make([]byte, 20), more: intentToAdd}
	f.Add((&Index{idSize: 20, Entries: []Entry{entry}, trees: []byte("\x00-1 1\na\x00-1 0\n")}).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		index, err := Decode(data, 20)
		if err != nil {
			return
		}
		again, err := Decode(Empty(20).With(index.Since(Empty(20))).Replacing(index).Encode(), 20)
		if err != nil || len(again.Since(index)) > 0 {
			t.Errorf("it changed on the way: %v", err)
		}
	})
}
