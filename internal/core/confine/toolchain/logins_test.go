package toolchain

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestOnlyTheRepositorysOwnLoginsAreGiven(t *testing.T) {
	home := newHome(t)
	files := map[string]string{
		".npmrc":         "fund=false\n//npm.example/:_authToken=${OURS}\n//other.example:8443/x/:_authToken=${THEIRS}\r\n",
		".netrc":         "machine bank.example login me password FOREIGN\nmachine go.example\n  password kept\ndefault password FOREIGN",
		".pgpass":        "localhost:*:*:me:kept\nproduction.example:*:*:me:FOREIGN\n*:*:*:me:FOREIGN\n",
		".bundle/config": "BUNDLE_GEMS___A__EXAMPLE: \"me:kept\"\nBUNDLE_OTHER__EXAMPLE: \"me:FOREIGN\"\n",
	}
	for name, content := range files {
		write(t, home, name, content)
	}
	write(t, home, "app/.npmrc", "@acme:registry=https://npm.example/")
	write(t, home, "app/go.mod", "module app\n\nrequire (\n\tgo.example/lib v1.0.0\n)\n")
	write(t, home, "app/Gemfile", "source 'https://gems-a.example'")

	grant, vars := Settings(home, map[string]string{"OURS": "a", "THEIRS": "b", "PGHOST": "db.example", "PGPASSWORD": "c"}, true)
	NarrowLogins(&grant, vars, ProjectHosts(home+"/app"))
	for name := range files {
		got := copyOf(grant, home+"/"+name)
		if strings.Contains(got, "FOREIGN") || strings.Contains(got, "THEIRS") || !strings.Contains(got, "kept") && !strings.Contains(got, "OURS") {
			t.Errorf("%s = %q", name, got)
		}
	}
	if names := slices.Sorted(maps.Keys(vars)); !slices.Equal(names, []string{"OURS", "PGHOST"}) {
		t.Errorf("passed %q", names)
	}
}
