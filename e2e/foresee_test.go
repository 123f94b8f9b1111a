package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
)

// The oracle commits each session's work in a plain clone, and merges each pair there.
func TestConflictsAreThoseOfARealMerge(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Sh(`mkdir -p one/inner two; n=0; for file in top one/a one/inner/b two/c; do n=$((n + 100)); seq $n $((n + 29)) > $file; done`)
	u.Commit()
	names := []string{"a", "b", "c", "d", "e"}
	u.Sh(`git tag base; for name; do tyba-sidecar new $name --no-agent; ln -s "$(tyba-sidecar path $name)" ~/$name; done`, names...)
	file := rapid.SampledFrom([]string{"top", "one/a", "one/inner/b", "two/c", "new", "one/new", "two/deep/new", "three/c"})
	step := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(rapid.SampledFrom([]string{
			`sed -i "%[3]ds/.*/$name/" %[1]s`, `sed -i "%[3]ds/.*/$name/" %[1]s`, `rm %[1]s`, `mkdir -p "$(dirname %[1]s)"; echo $name > %[1]s`,
			`mkdir -p "$(dirname %[2]s)"; mv -n %[1]s %[2]s`, `mv -T two three`, `mv -T one moved`, `rm -r two; echo $name > two`,
			`rm %[1]s; mkdir %[1]s; echo $name > %[1]s/inside`, `rm %[1]s; ln -s $name %[1]s`, `git add -A`, `git add -A; git commit -qm work`,
		}).Draw(t, "kind")+"\n: %[3]d", file.Draw(t, "file"), file.Draw(t, "other"), rapid.SampledFrom([]int{1, 15, 30}).Draw(t, "line"))
	})
	testenv.Check(t, 12, func(rt *rapid.T) {
		script := "git reset -q --hard base\n"
		for _, name := range append([]string{"main"}, names...) {
			steps := strings.Join(rapid.SliceOfN(step, 0, 3).Draw(rt, name), "\n")
			if name == "main" {
				script += fmt.Sprintf("(set +e; name=main\n%s\ngit add -A; git commit -qm main; true) > /dev/null 2>&1\n", steps)
				continue
			}
			script += fmt.Sprintf("(name=%s; cd ~/$name; git reset -q --hard base; git clean -qfd; set +e\n%s\n) > /dev/null 2>&1\n", name, steps)
		}
		u.Sh(script)
		var got []string
		for _, conflict := range testenv.JSON[[]api.Conflict](u, "conflicts") {
			got = append(got, strings.Join(conflict.Between, " "))
		}
		slices.Sort(got)
		want := u.Sh(`rm -rf ~/plain; git clone -q . ~/plain; cd ~/plain
			for name; do git checkout -q -b $name base; git --work-tree ~/$name/ add -A; git commit -q --allow-empty -m $name; git reset -q --hard; git clean -qfd; done
			for one; do shift; for other in "$@" main; do git merge-tree --write-tree $one $other > /dev/null || echo $one $other; done; done`, names...)
		if strings.Join(got, "\n") != want {
			rt.Fatalf("got %q, want %q, after\n%s", got, want, script)
		}
	})
}
