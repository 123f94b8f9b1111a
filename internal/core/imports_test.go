package core

import (
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tyba-sidecar/internal/testenv"
)

// The order comes from the page itself, so the page cannot fall behind.
func TestImportsRunDownTheArchitecturesTable(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	testenv.Must(t, err)
	var order []string
	for _, firstCell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(string(page), -1) {
		order = append(order, strings.FieldsFunc(firstCell, func(r rune) bool { return strings.ContainsRune("|`, ", r) })...)
	}
	files, _ := filepath.Glob("../core/*/*.go")
	top, _ := filepath.Glob("../core/*.go")
	for _, file := range append(files, top...) {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		rank := slices.Index(order, path.Base(path.Dir(file)))
		if rank < 0 {
			t.Errorf("the package of %s is not in the table", file)
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		testenv.Must(t, err)
		for _, spec := range parsed.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if strings.HasPrefix(imported, "tyba-sidecar/") && slices.Index(order, path.Base(imported)) <= rank {
				t.Errorf("%s imports %s, which is not below it in the table", file, imported)
			}
		}
	}
}
