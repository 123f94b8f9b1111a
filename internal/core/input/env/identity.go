package env

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const defaultTerm = "xterm-256color"

// identity is what login(1) would set, with a default for what the caller lacks.
func identity() map[string]string {
	name := cmp.Or(os.Getenv("USER"), os.Getenv("LOGNAME"))
	if name == "" {
		name, _ = account()
	}
	tmp := os.Getenv("TMPDIR")
	if !filepath.IsAbs(tmp) {
		tmp = "/tmp"
	}
	return map[string]string{
		"HOME": os.Getenv("HOME"), "USER": name, "LOGNAME": name, "SHELL": loginShell(),
		"LANG": cmp.Or(os.Getenv("LANG"), defaultLang), "TMPDIR": tmp,
	}
}

func loginShell() string {
	shell := os.Getenv("SHELL")
	if !filepath.IsAbs(shell) {
		_, shell = account()
	}
	return shell
}

// account reads the user's name and shell itself: os/user does not tell the
// shell, and would link the C library into every start.
func account() (name, shell string) {
	uid := strconv.Itoa(os.Getuid())
	passwd, _ := os.ReadFile("/etc/passwd") // a container may have none
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) == 7 && fields[2] == uid {
			return fields[0], cmp.Or(fields[6], "/bin/sh")
		}
	}
	return uid, "/bin/sh"
}
