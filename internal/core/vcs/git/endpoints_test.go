package git

import (
	"slices"
	"strings"
	"testing"
)

func TestEndpointsAreThoseThatGitWouldDial(t *testing.T) {
	var config Config
	for _, line := range []string{
		"remote.origin.url=git@Code.example:team/app.git",
		"remote.local.url=../other:copy",
		"remote.short.url=work:app",
		"url.https://token@work.example:8443/.insteadof=work:",
		"url.ssh://me@push.example:2222/.pushinsteadof=work:",
		"submodule.lib.url=https://code.example/lib",
		"alias.url=https://unrelated.example",
	} {
		key, value, _ := strings.Cut(line, "=")
		config = append(config, Entry{Key: key, Value: value})
	}
	want := []Endpoint{
		{"ssh", "git", "code.example", ""}, {"https", "", "work.example", "8443"},
		{"ssh", "me", "push.example", "2222"}, {"https", "", "code.example", ""},
	}
	if got := config.Endpoints(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
