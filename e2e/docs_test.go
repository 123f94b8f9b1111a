package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tyba-sidecar/internal/testenv"
)

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range append(matches("../*.md"), matches("../docs/*.md")...) {
		content, err := os.ReadFile(page)
		testenv.Must(t, err)
		for _, found := range link.FindAllStringSubmatch(string(content), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(found[1], filepath.Base(page)))
			linked, err := os.ReadFile(target)
			if err != nil || found[2] != "" && !slices.Contains(anchors(string(linked)), found[2]) {
				t.Errorf("%s links to %s#%s", page, found[1], found[2])
			}
		}
	}
}

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		kept := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(kept, " ", "-"))
	}
	return names
}
