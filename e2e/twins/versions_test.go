//go:build twins

package twins

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"tyba-sidecar/internal/testenv"
)

// fakeNode installs a program that only tells its version. The managers are what is tested.
func (u *user) fakeNode(prefix, version string) {
	u.write(prefix+"/bin/node", "#!/bin/sh\necho v"+version+"\n")
	u.Sh(`cp ~/"$1"/bin/node ~/"$1"/bin/npm; chmod +x ~/"$1"/bin/*`, prefix)
}

func newMiseUser(t *testing.T, flags string) *user {
	u := newUser(t, "mise")
	u.fakeNode(".local/share/mise/installs/node/20.0.0", "20.0.0")
	u.fakeNode(".local/share/mise/installs/node/24.0.0", "24.0.0")
	u.write(".config/mise/config.toml", "[tools]\nnode = '24.0.0'\n[settings]\nuse_versions_host = false\n"+
		"node.mirror_url = '$INDEX/node/'\nnode.gpg_verify = false\n")
	u.write(".bashrc", `eval "$(mise activate bash `+flags+`)"`)
	u.Sh("~/.local/bin/mise reshim")
	return u
}

func eachMiseMode(t *testing.T, test func(*testing.T, *user)) {
	for name, flags := range map[string]string{"hook": "", "shims": "--shims"} {
		t.Run(name, func(t *testing.T) { test(t, newMiseUser(t, flags)) })
	}
}

const pinned = "[tools]\nnode = '20.0.0'\n[env]\nFROM_MISE = 'yes'\n"

func TestMiseGivesTheProjectsVersionOnTheUsersTrust(t *testing.T) {
	eachMiseMode(t, func(t *testing.T, u *user) {
		u.Write("mise.toml", pinned)
		u.Commit()
		u.shell(u.Repo, "mise trust")
		u.setUp("twin", "node > in-setup")
		const check = "cat in-setup; node; bash -lc node; mise exec -- printenv FROM_MISE"
		const want = "v20.0.0\nv20.0.0\nv20.0.0\nyes"
		for range 2 {
			stdout, stderr, err := u.Try(`tyba-sidecar exec twin -- sh -ec "$1"`, check)
			testenv.Equal(t, "in the session", fmt.Sprint(stdout, stderr, err), want+"<nil>")
		}
		testenv.Equal(t, "in a plain worktree", u.plain("mise trust", "node"), "v20.0.0")

		u.inside("twin", "sed -i s/20.0.0/24.0.0/ mise.toml")
		testenv.Equal(t, "after the pin changed", u.inside("twin", "node"), "v24.0.0")
	})
}

func TestMiseTrustGivenInSetupHolds(t *testing.T) {
	eachMiseMode(t, func(t *testing.T, u *user) {
		u.Write("mise.toml", pinned)
		u.Commit()
		u.setUp("twin", "mise trust")
		testenv.Equal(t, "in the session", u.inside("twin", "node"), "v20.0.0")
	})
}

func TestMiseInstallsAMissingVersionApartFromTheUsers(t *testing.T) {
	eachMiseMode(t, func(t *testing.T, u *user) {
		name := "node-v22.0.0-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
		u.fakeNode("sources/"+name, "22.0.0")
		u.Sh(`mkdir -p ~/index/node/v22.0.0; cd ~/index/node/v22.0.0
			tar czf "$1".tar.gz -C ~/sources "$1"; sha256sum *.gz > SHASUMS256.txt`, name)
		u.write("index/node/index.json", `[{"version": "v22.0.0", "date": "2024-04-24", "files": ["linux-x64", "linux-arm64"]}]`)
		u.Write(".tool-versions", "node 22.0.0\n")
		u.Commit()
		u.setUp("twin", "mise install; node > in-setup")
		testenv.Equal(t, "in the session", u.inside("twin", "cat in-setup; node"), "v22.0.0\nv22.0.0")
		u.Sh("test ! -e ~/.local/share/mise/installs/node/22.0.0")
		testenv.Equal(t, "in a plain worktree", u.plain("mise install", "node"), "v22.0.0")
	})
}

func newDirenvUser(t *testing.T) *user {
	u := newUser(t, "direnv")
	u.fakeNode("sdk/node20", "20.0.0")
	u.write(".bashrc", `eval "$(direnv hook bash)"`)
	return u
}

func TestDirenvFollowsTheUsersAllowance(t *testing.T) {
	u := newDirenvUser(t)
	u.Write(".envrc", "PATH_add \"$HOME/sdk/node20/bin\"\nexport GREETING=hello-there HERE=$PWD TYBA_PORT=1\n")
	u.Commit()
	u.setUp("before", "true")
	testenv.Equal(t, "before it is allowed", u.inside("before", `echo "[$GREETING]"`), "[]")

	u.shell(u.Repo, "direnv allow")
	const check = `node; echo $GREETING; test "$HERE" = "$PWD"`
	u.setUp("twin", check)
	for range 2 {
		testenv.Equal(t, "in the session", u.inside("twin", check+"; test $TYBA_PORT != 1"), "v20.0.0\nhello-there")
	}
	testenv.Equal(t, "in a plain worktree", u.plain("direnv allow", check), "v20.0.0\nhello-there")
	testenv.Equal(t, "the records with a value", u.Sh("grep -rl hello-there ~/.local/share/tyba-sidecar --include '*.json' || true"), "")

	u.write(".config/tyba-sidecar/config.toml", "sandbox.enabled = false")
	testenv.Equal(t, "with no sandbox", u.inside("twin", check), "v20.0.0\nhello-there")
	u.inside("twin", "echo 'touch ran' >> .envrc")
	_, stderr, err := u.Try("tyba-sidecar exec twin -- test ! -e ran")
	testenv.Must(t, err)
	testenv.Contains(t, stderr, ".envrc differs")
}

func TestDirenvAllowedInSetupHolds(t *testing.T) {
	u := newDirenvUser(t)
	u.Write(".envrc", "export COMPUTED=$(cat counter | tr a-z A-Z)\n")
	u.Commit()
	u.setUp("twin", "direnv allow; echo one > counter")
	testenv.Equal(t, "the first launch", u.inside("twin", "echo $COMPUTED; echo two > counter"), "ONE")
	testenv.Equal(t, "the next", u.inside("twin", "echo $COMPUTED"), "TWO")
}

func TestTrustDoesNotReachAnUnconfirmedPullRequest(t *testing.T) {
	u := newMiseUser(t, "")
	u.Write("mise.toml", pinned)
	u.Write(".envrc", "export FROM_DIRENV=yes\n")
	u.Commit()
	u.shell(u.Repo, "mise trust; direnv allow")
	u.Sh(`git clone -q --bare . ~/origin; git -C ~/origin update-ref refs/pull/1/head HEAD; git remote add origin ~/origin
		tyba-sidecar new pr --pr 1 --no-agent`)
	const check = `echo "[$FROM_MISE$FROM_DIRENV]"`
	testenv.Equal(t, "unconfirmed", u.inside("pr", check), "[]")
	u.Sh("tyba-sidecar trust pr")
	testenv.Equal(t, "confirmed", u.inside("pr", check), "[yesyes]")
}
