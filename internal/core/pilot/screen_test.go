package pilot

import (
	"strings"
	"testing"

	"tyba-sidecar/internal/core/data/redact"
)

func TestASecretIsMaskedAcrossTheLinesOfABox(t *testing.T) {
	masks := redact.New([]string{"sk-0123456789abcdef"})
	for shown, want := range map[string]string{
		"key sk-0123456789abcdef ok":                 "key *** ok",
		"│ curl sk-0123456 │\n│ 789abcdef -v │":      "│ curl *** │\n│ *** -v │",
		"run\n  sk-0123\n  456789\n  abcdef\n  next": "run\n  ***\n  ***\n  ***\n  next",
		"sk-0123 is\nno secret":                      "sk-0123 is\nno secret",
	} {
		lines := maskLines(strings.Split(shown, "\n"), func(s string) string { return string(masks.Mask([]byte(s))) })
		if got := strings.Join(lines, "\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPathIsReadAsTerminalsDropIt(t *testing.T) {
	for _, dropped := range []string{
		`/home/u/it's a.png`, `'/home/u/it'\''s a.png'`, `"/home/u/it's a.png"`, `/home/u/it\'s\ a.png`,
		`file:///home/u/it's%20a.png`, `~/it's a.png`,
	} {
		if got := pathIn(dropped, "/home/u"); got != "/home/u/it's a.png" {
			t.Errorf("%s: got %q", dropped, got)
		}
	}
}
