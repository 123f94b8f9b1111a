package e2e

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
)

func inUTF16(order unicode.Endianness) func(string) string {
	return func(content string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(content) // Every character has a form in UTF-16.
		return encoded
	}
}

func TestFilesAreReadAsPeopleSaveThem(t *testing.T) {
	for name, saved := range map[string]func(string) string{
		"CRLF and a mark": func(content string) string { return "\uFEFF" + strings.ReplaceAll(content, "\n", "\r\n") },
		"stray blanks": func(content string) string {
			return strings.TrimSuffix(strings.ReplaceAll(content, "\n", "  \n"), "\n")
		},
		"UTF-16LE": inUTF16(unicode.LittleEndian),
		"UTF-16BE": inUTF16(unicode.BigEndian),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := testenv.NewUser(t)
			for path, content := range map[string]string{
				"../.config/tyba-sidecar/config.toml": "[agents.echo]\ninteractive = [\"cat\"]\nheadless = [\"sh\", \"-c\", \"echo $DRINK; cat\"]\n",
				"../prompt":                           "Fix the café\n",
				".worktreeinclude":                    ".env\n",
				".env":                                "DRINK=thé\n",
				"package.json":                        `{"packageManager": "bun@1.1.0"}` + "\n",
				"pyproject.toml":                      "[tool.poetry]\n",
				".nvmrc":                              "20.1.0\n",
			} {
				u.Write(path, saved(content))
			}
			u.Commit()
			testenv.Contains(t, u.Sh("tyba-sidecar init 2>&1"), "bun install", "poetry install", "asks for Node 20.1.0;")
			u.Sh("tyba-sidecar new a --agent echo --headless < ../prompt")
			testenv.Equal(t, "the prompt", testenv.JSON[[]api.Turn](u, "turns", "a")[0].Prompt, "Fix the café")
			testenv.Equal(t, "the variable", u.Sh("tyba-sidecar exec a -- printenv DRINK"), "thé")
		})
	}
}

func TestWhatCannotBeReadAsSavedIsNamed(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write(".tyba/setup.sh", "# a note \\ \nnpm \\ \n  ci\n")
	u.Write(".tyba/run.sh", "cat <<'END' \nhello \nEND \nnpm start\n")
	u.Write(".tyba/teardown.sh", inUTF16(unicode.LittleEndian)("true\n"))
	u.Commit()
	testenv.Contains(t, u.Sh("tyba-sidecar review 2>&1"), "line 2 has blanks after its backslash", "line 3 has blanks after its word", "UTF-16")
	testenv.Contains(t, u.Sh(`tyba-sidecar new a --no-agent; printf 'caf\351' | tyba-sidecar start a --headless --no-wait -- cat 2>&1`),
		"the prompt is not UTF-8")
}
