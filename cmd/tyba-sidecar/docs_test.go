package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestTheReferenceListsEveryCommandWithItsFlags(t *testing.T) {
	page, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	launch := regexp.MustCompile("LAUNCH is `(.*?)`").FindSubmatch(page)[1]
	documented := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z][a-z -]*[a-z])( [^`]*)?` \\|").FindAllSubmatch(page, -1) {
		usage := strings.ReplaceAll(string(row[2]), "LAUNCH", string(launch))
		documented[string(row[1])] = slices.Sorted(slices.Values(regexp.MustCompile(`--[a-z][a-z0-9-]*`).FindAllString(usage, -1)))
	}
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		for _, child := range cmd.Commands() {
			check(child)
		}
		if cmd.HasSubCommands() {
			return
		}
		var flags []string
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { flags = append(flags, "--"+flag.Name) })
		name := strings.TrimPrefix(cmd.CommandPath(), "tyba-sidecar ")
		if listed, ok := documented[name]; !ok || !slices.Equal(listed, flags) {
			t.Errorf("%s has the flags %v; the page lists %v", name, flags, listed)
		}
		delete(documented, name)
	}
	check((&app{}).root())
	for name := range documented {
		t.Errorf("the page lists %q, which is no command", name)
	}
}
