package e2e

import (
	"fmt"
	"sync"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

func TestFiftyAtOnceBesideTheUsersGit(t *testing.T) {
	u := soakUser(t)
	u.Sh(withSetup + approveAll + "tyba-sidecar warm")
	var group sync.WaitGroup
	run := func(script string) {
		group.Go(func() {
			if _, stderr, err := u.Try(script); err != nil {
				t.Errorf("%s: %v\n%s", script, err, stderr)
			}
		})
	}
	defer group.Wait()
	defer u.Write("../enough", "")
	// A gc gives up, harmlessly, on the placeholder HEAD that any `git worktree add` writes first.
	run(`until [ -e ~/enough ]; do echo more >> file1; git commit -qam more
		git gc -q 2> ~/said || grep -q 'worktrees/same' ~/said || { cat ~/said >&2; false; }; done`)
	var windows []*editor.Editor
	for range 3 {
		e := editor.Start(t, u.Command(testenv.Binary, "serve"))
		e.Initialize(u.Repo, nil)
		windows = append(windows, e)
	}
	var requests []int64
	for n := range 25 {
		run("tyba-sidecar new same --no-agent --json")
		requests = append(requests, windows[n%len(windows)].Send("tyba/createSession", editor.Object{"name": "same"}))
	}
	for n, id := range requests {
		if _, failure := windows[n%len(windows)].Answer(id); failure != nil {
			t.Error(failure.Message)
		}
	}
	testenv.Eventually(t, "all are made", func() bool { return t.Failed() || len(matches(dataOf(u, "sessions/*/logs"))) == 50 })
	u.Write("../enough", "")
	group.Wait()
	for _, e := range windows {
		e.Quit()
	}
	audit(u)
	sessions := testenv.JSON[[]api.Session](u, "list", "--status")
	for _, s := range sessions {
		if s.Setup.State != api.SetupSucceeded || s.Status == nil || s.Status.Changed+s.Status.Ahead+len(s.Notices) > 0 {
			t.Errorf("%+v, with %+v", s, s.Status)
		}
	}
	if len(sessions) != 50 {
		t.Errorf("there are %d sessions", len(sessions))
	}
}

// Every git gc runs this prune, which deletes a git directory that it finds half made.
func TestWorktreePruneTakesNothing(t *testing.T) {
	const removeA = `cd ~/"my app"; tyba-sidecar remove a --force;`
	for name, c := range map[string]struct{ given, before string }{
		"checked out":  {"", "true"},
		"from a spare": {"", "tyba-sidecar warm"},
		"set up ahead": {withSetup + ahead + approveAll, "tyba-sidecar warm; ls .git/worktrees/my-app-*/HEAD"},
	} {
		t.Run(name, func(t *testing.T) {
			u := soakUser(t)
			u.Sh(c.given)
			var pruning sync.WaitGroup
			for range 3 {
				pruning.Go(func() {
					if _, stderr, err := u.Try("until [ -e ~/enough ]; do git worktree prune; done"); err != nil {
						t.Errorf("%v: %s", err, stderr)
					}
				})
			}
			defer pruning.Wait()
			defer u.Write("../enough", "")
			for round := range 8 {
				u.Sh(c.before+"; rm -f ~/a;"+sessionA+leaveWork+removeA+findWork+"\n"+removeA, fmt.Sprint("round", round))
			}
		})
	}
}
