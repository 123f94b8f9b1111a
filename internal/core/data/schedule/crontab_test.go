package schedule

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/testenv"
)

// fakeCrontab makes a program of that name the only one on PATH. It runs
// onList before it lists, and keeps the crontab in the file that is returned.
func fakeCrontab(t *testing.T, onList string) string {
	dir := t.TempDir()
	testenv.Must(t, os.WriteFile(dir+"/crontab", []byte(`#!/bin/sh
PATH=/usr/bin:/bin
[ "$1" = - ] && exec cat >"$0.saved"
`+onList+`
[ -e "$0.saved" ] || { echo "no crontab for me" >&2; exit 1; }
cat "$0.saved"
`), 0o700))
	t.Setenv("PATH", dir)
	return dir + "/crontab.saved"
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("crontab = %q, want %q", got, want)
	}
}

func TestInstallLeavesTheRestAsItIs(t *testing.T) {
	for _, theirs := range []string{"", "MAILTO=me \n\n# caf\xe9\r\n0 * * * * date +\\%s\n#* * * * * old" + marker + "\n"} {
		saved := fakeCrontab(t, "")
		if theirs != "" {
			testenv.Must(t, os.WriteFile(saved, []byte(theirs), 0o600))
		}
		for _, program := range []string{"/old/tyba-sidecar", "/new/tyba-sidecar"} {
			timer, err := Install(t.Context(), []string{program, "schedule", "run-due"}, nil)
			if err != nil || !timer.Installed || !strings.HasPrefix(timer.Line, "* * * * * "+program+" schedule run-due") {
				t.Fatalf("%+v, %v", timer, err)
			}
			wantFile(t, saved, theirs+timer.Line+"\n")
		}
		for range 2 {
			_, err := Uninstall(t.Context())
			testenv.Must(t, err)
			wantFile(t, saved, theirs)
		}
	}
}

func TestInstallEndsAnUnfinishedLastLine(t *testing.T) {
	saved := fakeCrontab(t, "")
	testenv.Must(t, os.WriteFile(saved, []byte("@daily backup"), 0o600))
	timer, err := Install(t.Context(), []string{"x"}, nil)
	testenv.Must(t, err)
	wantFile(t, saved, "@daily backup\n"+timer.Line+"\n")
}

func TestUnreadableCrontabIsNotOverwritten(t *testing.T) {
	saved := fakeCrontab(t, "echo 'Permission denied' >&2; exit 1")
	testenv.Must(t, os.WriteFile(saved, []byte("theirs\n"), 0o600))
	if _, err := Install(t.Context(), []string{"x"}, nil); err == nil || !strings.Contains(err.Error(), "Permission denied") {
		t.Errorf("error = %v", err)
	}
	wantFile(t, saved, "theirs\n")
}

func TestNoCrontabProgram(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := Install(t.Context(), []string{"x"}, nil); err == nil || !strings.Contains(fault.Sentence(err), "systemd timer") {
		t.Errorf("error = %v", err)
	}
}

func TestLineSurvivesCronAndItsShell(t *testing.T) {
	const odd = `it's 100% \% \\ \' $HOME "é" #`
	saved := fakeCrontab(t, "")
	timer, err := Install(t.Context(), []string{"/bin/sh", "-c", `printf '%s|%s' "$A" "$1" >"$0"`, saved, odd}, []string{"A=" + odd})
	testenv.Must(t, err)
	command := regexp.MustCompile(`\\.|%.*`).ReplaceAllStringFunc(strings.TrimPrefix(timer.Line, "* * * * * "), func(s string) string {
		switch {
		case s[0] == '%':
			return "" // the rest would be the command's input
		case s == `\%`, s == `\\`:
			return s[1:]
		}
		return s
	})
	testenv.Must(t, exec.Command("/bin/sh", "-c", command).Run())
	wantFile(t, saved, odd+"|"+odd)
	if _, err := Install(t.Context(), []string{"/a\nb"}, nil); err == nil {
		t.Error("a line break was accepted")
	}
}
