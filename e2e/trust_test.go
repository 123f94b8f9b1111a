package e2e

import (
	"testing"

	"tyba-sidecar/internal/testenv"
)

func TestTheFirstLaunchAfterConfirmingAPullRequestSeesTheCheckout(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Commit()
	u.Sh(`git clone -q --bare . ~/origin; git -C ~/origin update-ref refs/pull/1/head HEAD; git remote add origin ~/origin
		tyba-sidecar new pr --pr 1 --no-agent; tyba-sidecar exec pr -- true; tyba-sidecar trust pr`)
	testenv.Equal(t, "the checkout's file", u.Sh(`tyba-sidecar exec pr -- sh -c 'cat "$REPO_DIR/.gitignore"'`), ".env")
}
