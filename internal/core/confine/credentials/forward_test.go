package credentials

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/testenv"
)

// TestMain lets the test binary stand in for the helper inside.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == HelperArg {
		os.Exit(Helper(os.Args[2:]))
	}
	os.Exit(m.Run())
}

func newRequest(t *testing.T, files map[string]string) Request {
	t.Helper()
	home, err := os.MkdirTemp("/tmp", "home") // short, for the agents' sockets
	testenv.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	for name, content := range files {
		testenv.Must(t, store.MakeDir(filepath.Dir(filepath.Join(home, name))))
		testenv.Must(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o700))
	}
	return Request{
		Home: home, Dir: filepath.Join(home, strings.Repeat("it's long ", 20)), Checkout: t.TempDir(), Picked: map[string]string{},
		Logins: true, Git: settings("remote.origin.url=https://git.example/app", "remote.hub.url=git@github.com:me/app"),
		Environ: []string{"HOME=" + home, "XDG_CONFIG_HOME=", "PATH=" + home + "/bin:" + os.Getenv("PATH")},
	}
}

func forward(t *testing.T, request Request) *Forwarded {
	t.Helper()
	f, err := Forward(t.Context(), request)
	testenv.Must(t, err)
	t.Cleanup(f.Close)
	return f
}

func run(t *testing.T, request Request, argv ...string) {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = request.Environ
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, out)
	}
}

func askInside(t *testing.T, f *Forwarded, operation, question string) string {
	t.Helper()
	cmd := exec.Command(os.Args[0], HelperArg, filepath.Join(f.dir, loginSocket), operation)
	cmd.Stdin = strings.NewReader(question)
	out, _ := cmd.Output()
	return string(out)
}

func settings(pairs ...string) (entries []git.Entry) {
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		entries = append(entries, git.Entry{Scope: "global", Key: key, Value: value})
	}
	return entries
}

func copies(f *Forwarded) (names []string) {
	for _, file := range f.Grant.Files {
		names = append(names, strings.TrimPrefix(file.Path, f.request.Home+"/"))
	}
	slices.Sort(names)
	return names
}

func TestHelpersAnswerOnlyRequestsForAWebLogin(t *testing.T) {
	const stored = "https://me:pw@git.example\nsmtp://me:mail@git.example\nhttps://me:bank@other.example\n"
	request := newRequest(t, map[string]string{
		".gitconfig": "[credential]\nhelper = store\n[core]\naskPass = echo\n", ".git-credentials": stored,
	})
	first, f := forward(t, request), forward(t, request)
	first.Close()
	const question = "protocol=https\nhost=git.example\n"
	for _, c := range []struct{ name, operation, question, want string }{
		{"known", "get", question, "username=me\npassword=pw\n"},
		{"unknown, and nobody is prompted", "get", "protocol=https\nhost=github.com\n", ""},
		{"known, but no remote's", "get", "protocol=https\nhost=other.example\n", ""},
		{"two hosts", "get", question + "host=other.example\n", ""},
		{"in the clear", "get", "protocol=http\nhost=git.example\n", ""},
		{"mail", "get", "protocol=smtp\nhost=git.example\n", ""},
		{"two protocols", "get", question + "protocol=smtp\n", ""},
		{"a URL", "get", question + "url=smtp://git.example\n", "username=me\npassword=pw\n"},
		{"a CR", "get", question + "path=a\rb\n", ""},
		{"erase", "erase", question, ""},
		{"store", "store", question + "username=you\npassword=new\n", ""},
	} {
		if got := askInside(t, f, c.operation, c.question); got != c.want {
			t.Errorf("%s: answer %q, want %q", c.name, got, c.want)
		}
	}
	if got := read(request.Home + "/.git-credentials"); got != stored {
		t.Errorf("the stored logins became %q", got)
	}
	if got := askInside(t, first, "get", question); got != "" {
		t.Errorf("a closed launch answered %q", got)
	}
}

func TestSSHGetsItsSettingsAndNoPrivateKey(t *testing.T) {
	const private = "-----BEGIN OPENSSH PRIVATE KEY-----\n"
	request := newRequest(t, map[string]string{
		".ssh/config":      "Include config.d/*\nHost a\n  IdentityFile=\"~/my keys/a\"\n  CertificateFile ~/.ssh/id\n",
		".ssh/config.d/b":  "include config\nUserKnownHostsFile ~/.ssh/hosts\n",
		".ssh/known_hosts": "a", ".ssh/hosts": "b", ".ssh/id": private, ".ssh/id.pub": "key", ".ssh/misnamed.pub": private,
		"my keys/a": private, "my keys/a.pub": "key",
	})
	request.Picked["SSH_AUTH_SOCK"] = request.Home // no socket
	f := forward(t, request)
	want := []string{".ssh/config", ".ssh/config.d/b", ".ssh/hosts", ".ssh/id.pub", ".ssh/known_hosts", "my keys/a.pub"}
	if got := copies(f); !slices.Equal(got, want) {
		t.Errorf("copies = %q, want %q", got, want)
	}
	if f.Env["SSH_AUTH_SOCK"] != "" || len(f.Notices) != 0 {
		t.Errorf("with no agent: variables %v, notices %q", f.Env, f.Notices)
	}
}

func TestSSHOwnsWhatTheSystemIncludesAtAnyDepth(t *testing.T) {
	request := newRequest(t, map[string]string{
		"etc/ssh_config": "Include d/*.conf\n", "etc/d/a.conf": "Match final all\n\tInclude policy d/a.conf\n", "etc/policy": "Ciphers x\n",
	})
	f, etc := forward(t, request), request.Home+"/etc"
	f.Grant.Mounts = nil
	f.ownIncludes(etc+"/ssh_config", etc)
	if m := f.Grant.Mounts; len(m) != 2 || m[1].Path != etc+"/policy" || read(m[1].Source) != "Ciphers x\n" {
		t.Errorf("mounts = %v", m)
	}
}

func TestTheGrantToSignSignsOnlyCommits(t *testing.T) {
	request := newRequest(t, nil)
	request.Logins, request.Git = false, settings("commit.gpgsign=true", "user.email=me@example.test")
	t.Cleanup(func() { run(t, request, "gpgconf", "--kill", "all") })
	run(t, request, "gpg", "--batch", "--passphrase", "", "--quick-generate-key", "me@example.test", "ed25519")
	f := forward(t, request)
	if got := copies(f); len(f.Grant.Mounts) != 1 || !slices.Equal(got, []string{keyring + "/gpg.conf", keyring + "/pubring.gpg"}) {
		t.Errorf("copies %q, mounts %v", got, f.Grant.Mounts)
	}
	id := strings.Repeat("a", 40)
	for payload, allowed := range map[string]bool{"tree " + id + "\n": true, "object " + id + "\n": false, "I owe you\n": false} {
		if result := f.sign(signerOf(request.Git), []byte(payload)); (result.Signature != "") != allowed {
			t.Errorf("%q: %+v", payload, result)
		}
	}
}

func TestGHLoginBecomesAMaskedVariable(t *testing.T) {
	request := newRequest(t, map[string]string{
		".config/gh/hosts.yml": "github.com:\n    users:\n        me:\ngit.example:\n    user: me\n",
		"bin/gh":               "#!/bin/sh\n[ \"$*\" = 'auth token --hostname github.com' ] && echo from-keyring\n",
	})
	f := forward(t, request)
	if f.Env["GH_TOKEN"] != "from-keyring" || !slices.Equal(f.Secrets, []string{"from-keyring"}) {
		t.Errorf("variables %v, secrets %q", f.Env, f.Secrets)
	}
	if len(f.Notices) != 1 || !strings.Contains(f.Notices[0], "git.example") {
		t.Errorf("notices %q, want one for the host with no login", f.Notices)
	}
	request.Picked["GH_TOKEN"] = "the-users-own"
	if got := forward(t, request).Env["GH_TOKEN"]; got != "the-users-own" {
		t.Errorf("GH_TOKEN = %q", got)
	}
}

func TestGHGivesNoLoginWithoutARemoteThere(t *testing.T) {
	request := newRequest(t, nil)
	request.Git, request.Picked["GH_TOKEN"] = settings("remote.origin.url=https://git.example/app"), "the-users-own"
	if got := forward(t, request).Env["GH_TOKEN"]; got != "" {
		t.Errorf("GH_TOKEN = %q", got)
	}
}

func TestOnlyTheRemotesSecretSettingsAreKept(t *testing.T) {
	own := settings("remote.origin.url=https://git.example/app", "http.https://git.example/.extraheader=Bearer a", "user.name=Me")
	foreign := settings("http.https://other.example/.extraheader=Bearer b", "sendemail.smtppass=c", "github.token=d")
	if got := OwnLogins(slices.Concat(own, foreign)); !slices.Equal(got, own) {
		t.Errorf("got %v", got)
	}
}
