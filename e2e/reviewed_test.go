package e2e

import (
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
	"tyba-sidecar/internal/testenv/editor"
)

func TestAMergeLandsOnlyWhatWasReviewed(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write("file", "old\n")
	u.Commit()
	u.Sh(`tyba-sidecar new a --no-agent; ln -s "$(tyba-sidecar path a)" ~/a; echo seen > ~/a/file; ln -s ~/.gitconfig ~/a/link`)
	e := editor.Start(t, u.Command(testenv.Binary, "serve"))
	e.Initialize(u.Repo, nil)
	side := func(path string, after bool) string {
		return editor.Call[api.BaseFile](e, "tyba/readBase", editor.Object{"session": "a", "path": path, "after": after}).Content
	}
	testenv.Equal(t, "the two sides", side("file", false)+side("file", true), "old\nseen\n")
	testenv.Equal(t, "a link is not followed", side("link", true), u.Home+"/.gitconfig")

	seen := editor.Call[api.Diff](e, "tyba/diff", editor.Object{"session": "a"})
	merge := editor.Object{"session": "a", "commit": true, "reviewed": seen.Revision}
	u.Sh("echo unseen > ~/a/more")
	testenv.Contains(t, e.Fail("tyba/merge", merge).Message, "has changed since you looked")
	testenv.Equal(t, "the commits", u.Sh("git rev-list --count --branches"), "1")

	// To commit what was reviewed changes nothing that the user has seen.
	u.Sh("cd ~/a; rm more; git commit -qam part")
	editor.Call[api.Merge](e, "tyba/merge", merge)
	testenv.Equal(t, "the tree that landed", u.Sh("git rev-parse main^{tree}"), seen.Revision)
}
