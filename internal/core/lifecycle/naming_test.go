package lifecycle

import (
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
)

func TestATaskNamesItsSession(t *testing.T) {
	for task, want := range map[string]string{
		"Fix the pager":                          "fix-pager",
		"\n  Can you please add OAuth2?\r\nmore": "add-oauth2",
		"Don't crash on an empty list of users":  "dont-crash-empty-list",
		"Réparer l'écran":                        "reparer-lecran",
		"?!":                                     "task",
	} {
		testenv.Equal(t, task, stemOf(api.CreateParams{Prompt: task}), want)
	}
}
