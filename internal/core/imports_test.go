package core

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tyba-sidecar/internal/testenv"
)

const corePath = "tyba-sidecar/internal/core"

// The order comes from the page itself, so the page cannot fall behind.
func TestImportsRunDownTheArchitecturesTable(t *testing.T) {
	order := documentedPackages(t)
	testenv.Must(t, filepath.WalkDir(".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		rank := slices.Index(order, filepath.Join(corePath, filepath.Dir(file)))
		if rank < 0 {
			t.Errorf("the package of %s is not in the table", file)
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		testenv.Must(t, err)
		for _, spec := range parsed.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if strings.HasPrefix(imported, "tyba-sidecar/") && slices.Index(order, imported) <= rank {
				t.Errorf("%s imports %s, which is not below it in the table", file, imported)
			}
		}
		return nil
	}))
}

// documentedPackages lists the import paths in the table of packages, from the top.
func documentedPackages(t *testing.T) []string {
	page, err := os.ReadFile("../../docs/architecture.md")
	testenv.Must(t, err)
	_, section, _ := strings.Cut(string(page), "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	order := []string{corePath}
	for _, firstCell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(section, -1) {
		for name := range strings.FieldsFuncSeq(firstCell, func(r rune) bool { return strings.ContainsRune("|`, ", r) }) {
			order = append(order, corePath+"/"+name)
		}
	}
	return order
}
