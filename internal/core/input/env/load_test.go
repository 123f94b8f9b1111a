package env

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/testenv"
)

func write(t testing.TB, path, text string) {
	t.Helper()
	testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testenv.Must(t, os.WriteFile(path, []byte(text), 0o755))
}

// places makes a visible and a hidden .env, and returns the path of a third.
func places(t *testing.T) (dotenv string, visible func(string) bool) {
	root := store.Real(t.TempDir())
	write(t, root+"/checkout/.env", "A=shown")
	write(t, root+"/hidden/.env", "A=hidden")
	return root + "/.env", func(path string) bool { return !store.Within(root+"/hidden", path) }
}

func TestLoad(t *testing.T) {
	link := func(target string) func(string) error {
		return func(path string) error { return os.Symlink(target, path) }
	}
	sized := func(size int) func(string) error {
		return func(path string) error {
			return os.WriteFile(path, []byte("A=1\n"+strings.Repeat("#", size-4)), 0o600)
		}
	}
	for name, c := range map[string]struct {
		make          func(path string) error
		value, reason string
	}{
		"missing":              {func(string) error { return nil }, "", ""},
		"at the limit":         {sized(fileLimit), "1", ""},
		"too large":            {sized(fileLimit + 1), "", "larger than 1 MiB"},
		"link to the checkout": {link("checkout/.env"), "shown", ""},
		"link to hidden":       {link("checkout/../hidden/.env"), "", "the sandbox hides"},
		"broken link":          {link("nowhere"), "", "broken link"},
		"link to itself":       {link(".env"), "", "broken link"},
		"link to a device":     {link("/dev/zero"), "", "not an ordinary file"},
		"folder":               {func(path string) error { return os.Mkdir(path, 0o700) }, "", "not an ordinary file"},
		"pipe":                 {func(path string) error { return syscall.Mkfifo(path, 0o600) }, "", "not an ordinary file"},
	} {
		t.Run(name, func(t *testing.T) {
			dotenv, visible := places(t)
			testenv.Must(t, c.make(dotenv))
			file, err := Load(dotenv, visible)
			if got := valuesOf(file)["A"]; got != c.value || (err == nil) != (c.reason == "") || err != nil && !strings.Contains(err.Error(), c.reason) {
				t.Errorf("A = %q, error %v", got, err)
			}
		})
	}
}

func TestLoadFollowsAnyLinkWithoutSandbox(t *testing.T) {
	dotenv, _ := places(t)
	testenv.Must(t, os.Symlink("hidden/.env", dotenv))
	if file, err := Load(dotenv, nil); valuesOf(file)["A"] != "hidden" {
		t.Fatal(err)
	}
}

func TestLoadRefusesWhatChangesAfterTheCheck(t *testing.T) {
	for replaced, target := range map[string]string{"checkout": "hidden", "checkout/.env": "../hidden/.env"} {
		dotenv, _ := places(t)
		testenv.Must(t, os.Symlink("checkout/.env", dotenv))
		file, err := Load(dotenv, func(string) bool {
			path := filepath.Join(filepath.Dir(dotenv), replaced)
			testenv.Must(t, os.RemoveAll(path))
			testenv.Must(t, os.Symlink(target, path))
			return true
		})
		if err == nil || len(file.Entries) > 0 {
			t.Errorf("loaded %q after %s became a link", valuesOf(file), replaced)
		}
	}
}
