package e2e

import "testing"

// Each of these is something that Seatbelt's profile has to allow by name.
func TestEverydayWorkUnderSeatbelt(t *testing.T) {
	d := newDeveloper(t)
	d.succeeds("one", "true")
	for name, script := range map[string]string{
		"a process pool":     `python3 -c 'import concurrent.futures as f; print(f.ProcessPoolExecutor().submit(abs, 1).result())'`,
		"a login shell":      `test "$(zsh -lc 'echo $PATH')" = "$PATH"`,
		"trusted roots":      `test -s "$SSL_CERT_FILE"`,
		"a temporary file":   `mktemp`,
		"git's stash":        `echo work > file; git stash -u; git stash pop`,
		"git's settings":     `git config core.hooksPath hooks`,
		"a lasting HOME":     `touch ~/note`,
		"the global domain":  `defaults read -g >/dev/null`,
		"System V resources": `perl -e 'shmctl(shmget(0, 4096, 0600) // die($!), 0, 0)'`,
	} {
		if _, stderr, err := d.Try(execScript, "one", script); err != nil {
			t.Errorf("%s: %v\n%s", name, err, stderr)
		}
	}
}

func TestSeatbeltKeepsTheUsersOwnClosed(t *testing.T) {
	d := newDeveloper(t)
	d.Write("../notes.txt", "private")
	d.succeeds("one", "true")
	for _, script := range []string{
		"cat '" + d.Home + "/notes.txt'", `touch "$REPO_DIR/new"`, `touch "$REPO_DIR/.git/config"`, "pbpaste",
	} {
		d.refused("one", script)
	}
}
