package checkpoint_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/checkpoint"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/vcs/worktree"
	"tyba-sidecar/internal/testenv"
)

// rig is a real worktree with a store of checkpoints.
type rig struct {
	t *testing.T
	checkpoint.Store
}

func newRig(t *testing.T) rig {
	home := store.Real(t.TempDir())
	t.Setenv("HOME", home)
	testenv.Must(t, testenv.Furnish(home))
	checkout := filepath.Join(home, "my:\u00a0app") // Git splits its list of object folders at a colon, and knows no \u escape.
	r := rig{t: t, Store: checkpoint.Store{Dir: filepath.Join(home, "turns"), Tree: worktree.Worktree{
		Repo: git.Repository{Checkout: checkout, CommonDir: filepath.Join(checkout, ".git")},
		ID:   "s1", Path: home, Dir: home, SearchPath: func() string { return os.Getenv("PATH") },
	}}}
	r.sh(`git init -q "` + checkout + `"; cd "` + checkout + `"; mkdir d; for f in a b d/c; do seq 5 > $f; done; echo .env > .gitignore
		git add -A; git commit -qm first; git checkout -qb other; echo theirs > a; git commit -qam other
		git checkout -q main; git worktree add -qb work ../work`)
	r.Tree.Path = filepath.Join(home, "work")
	return r
}

func (r rig) sh(script string) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.Tree.Path
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// take goes through the disk, as a checkpoint does.
func (r rig) take() checkpoint.State {
	r.t.Helper()
	state, _, err := r.Take(r.t.Context(), checkpoint.State{})
	testenv.Must(r.t, err)
	id, err := r.Save(state)
	testenv.Must(r.t, err)
	state, err = r.Load(id)
	testenv.Must(r.t, err)
	return state
}

func (r rig) goBack(to checkpoint.State) (from checkpoint.State, outcome checkpoint.Outcome) {
	r.t.Helper()
	plan, err := r.Plan(r.t.Context(), r.take(), to)
	testenv.Must(r.t, err)
	outcome, err = plan.Apply(r.t.Context())
	testenv.Must(r.t, err)
	return plan.From, outcome
}

// picture is the worktree as git and find describe it.
func (r rig) picture() string {
	return r.sh(`git rev-parse HEAD --symbolic-full-name HEAD; git ls-files -s
		git status -uall | grep -v "detached\|on any branch"
		find . -name .git -prune -o ! -type d -printf '%p %y %l\n' -type f -perm -100 -printf '%p runs\n' | sort
		find . -name .git -prune -o -type f -exec cksum {} + | sort`)
}

func TestGoingBackAndForthRestoresEverything(t *testing.T) {
	if testing.Short() {
		t.Skip("runs git many times")
	}
	steps := []string{
		"echo $$ >> a", "echo $$ > new", "rm -f b", "rm -rf d; echo $$ > d", "rm -rf d; mkdir -p d/e; echo $$ > d/e/f",
		"rm -rf d; ln -s .. d", "chmod +x a", "rm -f a; ln -s b a", "git add -A", "git add -N new", "git rm -q --cached a",
		"git commit -qam step", "git commit -q --amend -m again", "git reset -q --hard HEAD~", "git mv b moved",
		"git checkout -q --detach", "git checkout -qb side$$", "git merge other", "git rebase other", "git stash -u",
		"echo ours > a; git commit -qam ours; git merge other", `printf 'x\r\n' > "$(printf ':odd \377\nname')"`,
	}
	testenv.Check(t, 12, func(rt *rapid.T) {
		r := newRig(t)
		act := func(label string) {
			for _, step := range rapid.SliceOfN(rapid.SampledFrom(steps), 1, 5).Draw(rt, label) {
				r.sh("(" + step + ") || true")
			}
		}
		act("before")
		first, before := r.take(), r.picture()
		act("the turn")
		r.take()
		after := r.picture()
		r.sh("git reflog expire --expire=now --all; git gc -q --prune=now")

		second, _ := r.goBack(first)
		if got := r.picture(); got != before {
			rt.Fatalf("undone:\n%s\nwant:\n%s", got, before)
		}
		r.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
		r.goBack(second)
		if got := r.picture(); got != after {
			rt.Fatalf("redone:\n%s\nwant:\n%s", got, after)
		}
	})
}

func TestGoingBackLosesNothingThatWasNotSaved(t *testing.T) {
	for name, c := range map[string]struct{ before, turn, undone, redone string }{
		"a file that the turn stopped ignoring": {
			"echo key > .env", ": > .gitignore; git add -A; git commit -qm leak", "grep key .env", "grep key .env"},
		"a file that the turn began to ignore": {
			"echo old > n", "echo n >> .gitignore; echo new > n", "grep old n", "grep new n"},
		"the rules within a folder that was ignored": {
			"echo lib >> .gitignore; mkdir lib; echo x > lib/.gitignore", ": > .gitignore", "test -f lib/.gitignore", "true"},
		"an ignored file in a folder that took a file's place": {
			"", "rm a; mkdir a; echo key > a/.env", "grep key a/.env", "grep key a/.env"},
		"a file that is too large to keep": {
			"", "truncate -s 40M big", "test -f big", "test -f big"},
		"an edit that the index hides": {
			"git update-index --skip-worktree a; echo mine > a", "echo its > a",
			"grep mine a; git ls-files -v a | grep ^S", "grep its a"},
		"line ends that git converts": {
			"echo '* eol=crlf' > .gitattributes; git add -A; git commit -qm crlf", "echo x > a", "grep -q '\r' a", "grep -x x a"},
		"a sparse checkout": {
			"echo 6 >> d/c; git commit -qam more; git sparse-checkout set x", "git reset -q --hard HEAD~",
			`test ! -e d; test -z "$(git status --porcelain)"`, `test ! -e d; test -z "$(git status --porcelain)"`},
		"a nested repository": {
			"", "git init -q inner; echo x > inner/f", "test -f inner/f", "test -f inner/f"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sh(c.before)
			first := r.take()
			r.sh(c.turn)
			second, _ := r.goBack(first)
			r.sh(c.undone)
			r.goBack(second)
			r.sh(c.redone)
		})
	}
}

func TestBackdatingLeavesOutWhatAQuickAgentDid(t *testing.T) {
	r := newRig(t)
	r.sh("echo kept > untracked")
	earlier := r.take()
	r.sh("echo user >> a")
	time.Sleep(store.ClockTick)
	want, enter := r.picture(), checkpoint.Now()
	r.sh("echo agent >> b; echo agent > new; rm untracked d/c")
	r.goBack(r.Backdate(r.take(), earlier, enter))
	if got := r.picture(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestCompareShowsOnlyWhatLiesBetween(t *testing.T) {
	r := newRig(t)
	r.sh("echo '* eol=crlf' > .gitattributes; echo earlier >> b; rm a; git checkout -q a")
	before := r.take()
	r.sh(`printf '6\r\n' >> a; echo x > new; git add new; git commit -qm new; rm d/c`)
	testenv.Must(t, r.Compare(t.Context(), before, r.take(), func(g git.Git, from, to string) error {
		out, err := g.Output(t.Context(), "diff", "--numstat", from, to)
		if want := []string{"1", "0", "a", "0", "5", "d/c", "1", "0", "new"}; !slices.Equal(strings.Fields(out), want) {
			t.Errorf("got %q, want %q", out, want)
		}
		return err
	}))
}

func TestSweepKeepsOnlyWhatIsNeeded(t *testing.T) {
	r := newRig(t)
	r.sh("echo old > new")
	r.take()
	r.sh("git commit -q --allow-empty -m next; echo kept > new")
	kept := r.take()
	id, err := r.Save(kept)
	testenv.Must(t, err)
	_, err = r.Sweep(t.Context(), []checkpoint.ID{id})
	testenv.Must(t, err)
	r.sh(`test $(find ../turns -type f | wc -l) = 2; test "$(git for-each-ref --format='%(objectname)' refs/tyba)" = $(git rev-parse HEAD)`)
	r.sh("rm new")
	r.goBack(kept)
	r.sh("grep kept new")
}
