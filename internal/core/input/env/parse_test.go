package env

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	probeTimeout = time.Minute // the machine may be busy
	os.Exit(m.Run())
}

type (
	vars    = map[string]string
	remarks = map[int]string
)

const pemBody = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\nc2VjcmV0UGllY2U=\n"

const pem = "-----BEGIN PRIVATE KEY-----\n" + pemBody + "-----END PRIVATE KEY-----"

var formats = []struct {
	name, text string
	want       vars
	remarks    remarks
}{
	{"first equals", "A=b=c\nB = b\nC=", vars{"A": "b=c", "B": "b", "C": ""}, nil},
	{"export", "export A=1\nexport\tB=2\nexport=3\nexported=4", vars{"A": "1", "B": "2", "export": "3", "exported": "4"}, nil},
	{"one pair of quotes", "A=\"x y\"\nB='x y'\nC=\"\"x\"\"\nD=\"\"\nE=\" x \"", vars{"A": "x y", "B": "x y", "C": `"x"`, "D": "", "E": " x "}, nil},
	{"odd quotes", "A=\"x'\nB=it's\nC=`x`", vars{"A": `"x'`, "B": "it's", "C": "`x`"}, nil},
	{"open quote", "A=\"x\nB=1", vars{"A": `"x`, "B": "1"}, nil},
	{"open quote before a quoted value", "A=\"x\nB=\"y\"\nC=\"\"", vars{"A": `"x`, "B": "y", "C": ""}, nil},
	{"open quote before a comment", "A='x\n# it's fine\nB=1", vars{"A": "'x", "B": "1"}, nil},
	{"comments", "# note\n\n  # A=\"1\n\t\nB=2\"", vars{"B": `2"`}, nil},
	{"BOM and CRLF", "\uFEFFA=1\r\nB=\"x\"\r\n", vars{"A": "1", "B": "x"}, nil},
	{"CR alone", "# note\rA=1\rB=2\r", vars{"A": "1", "B": "2"}, nil},
	{"UTF-16", "\xff\xfeA\x00=\x001\x00\r\x00\n\x00", vars{"A": "1"}, nil},
	{"bytes that are not UTF-8", "A=caf\xe9", vars{"A": "caf\xe9"}, nil},
	{"hash within a value", "URL=postgres://u:p#x@h/db?a=b\nC=#fff\nD=\"x # y\"", vars{"URL": "postgres://u:p#x@h/db?a=b", "C": "#fff", "D": "x # y"}, nil},
	{
		"inline comment", "PORT=3000 # web\nB=\"x\" # y\nC= # z\nD=\"x\" # \"y\"",
		vars{"PORT": "3000 # web", "B": `"x" # y`, "C": "# z", "D": `x" # "y`},
		nil,
	},
	{
		"expansion", "A=${B}\nB=\"$HOME/x\"\nC=$(date)", vars{"A": "${B}", "B": "$HOME/x", "C": "$(date)"},
		remarks{2: literalDollar, 3: literalDollar},
	},
	{"dollars meant as typed", "A='${B}'\nB=pa$$word\nC=$2a$10$abc", vars{"A": "${B}", "B": "pa$$word", "C": "$2a$10$abc"}, nil},
	{"escape", `A="x\ny"` + "\n" + `B="C:\dir\"`, vars{"A": `x\ny`, "B": `C:\dir\`}, nil},
	{"quoted key", "A=1\nKEY=\"" + pem + "\"\nB=2", vars{"A": "1", "B": "2"}, remarks{2: skippedMultiline}},
	{"key with its quotes apart", "KEY='\n" + pem + "\n' # end\nB='2'", vars{"B": "2"}, remarks{1: skippedMultiline}},
	{"unquoted key", "KEY=" + pem + "\nB=2", vars{"B": "2"}, remarks{1: skippedMultiline}},
	{"key in backticks", "KEY=`abc\ndef=`\nB=2", vars{"B": "2"}, remarks{1: skippedMultiline}},
	{"padding before the closing quote", "KEY=\"abc\ndef=\"\nB=\"2\"", vars{"B": "2"}, remarks{1: skippedMultiline}},
	{"quotes within lines", "A=\"{\n\"k\": \"v\"\nx=\\\"\n}\"\nB=2", vars{"B": "2"}, remarks{1: skippedMultiline}},
	{"assignments within lines", "A=\"one\nX=1\nY='2'\nend\"\nB=2", vars{"B": "2"}, remarks{1: skippedMultiline}},
	{
		"no name", "words\n1A=1\nA B=1\n=1\nA.B=1\nOK=1", vars{"OK": "1"},
		remarks{1: skippedNoEquals, 2: skippedBadName, 3: skippedBadName, 4: skippedBadName, 5: skippedBadName},
	},
	{"twice", "A=1\nB=2\nA=3", vars{"A": "3", "B": "2"}, remarks{1: setAgain}},
	{"empty", "", nil, nil},
}

func valuesOf(file File) vars {
	values := vars{}
	for _, entry := range file.Entries {
		values[entry.Name] = entry.Value.value
	}
	return values
}

func TestParse(t *testing.T) {
	for _, c := range formats {
		t.Run(c.name, func(t *testing.T) {
			file := Parse([]byte(c.text))
			if got := valuesOf(file); !maps.Equal(got, c.want) || len(file.Entries) != len(c.want) {
				t.Errorf("values = %q, want %q", got, c.want)
			}
			got := remarks{}
			for _, d := range file.Diagnostics {
				got[d.Line] = d.Message
			}
			if !maps.Equal(got, c.remarks) {
				t.Errorf("remarks = %v, want %v", got, c.remarks)
			}
		})
	}
}

func TestSecretNeverPrints(t *testing.T) {
	file := Parse([]byte("A=hunter2"))
	encoded, err := json.Marshal(file)
	shown := fmt.Sprintf("%v %+v %#v %s %q %d", file, file, file, encoded, file.Entries[0].Value, file.Entries[0].Value)
	if err != nil || strings.Contains(shown, "hunter2") || strings.Count(shown, Mask) != 6 {
		t.Fatal(shown, err)
	}
}

func TestSpellingDoesNotChangeValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "spelling") }
		want, text := vars{}, pick("", "\uFEFF")
		for range rapid.IntRange(0, 8).Draw(t, "lines") {
			name := rapid.StringMatching(`[A-C_][A-C0-9]?`).Draw(t, "name")
			value, quote := rapid.StringMatching(`[ -~é]{0,12}`).Draw(t, "value"), pick(`"`, `'`)
			if value == strings.TrimSpace(value) && !strings.ContainsAny(value, quotes) {
				quote = pick(quote, "")
			}
			text += pick("", "# it's\n", "\n") + pick("", " ", "export ", "export\t") + name + pick("=", " = ") +
				quote + value + quote + pick("\n", "\r\n", " \n")
			want[name] = value
		}
		if got := valuesOf(Parse([]byte(text))); !maps.Equal(got, want) {
			t.Fatalf("%q gave %q, want %q", text, got, want)
		}
	})
}

// Were any of these quadratic, the test would run for many minutes.
func TestLargeFilesOfOddLines(t *testing.T) {
	for _, line := range []string{"A=\"x\n", "A='x\nB=\"y\nC=`z\n", "A=-----BEGIN \n", "A=\"x\" y\n", "A=a://b", "\" ", "A=\"\\\"", " #"} {
		data := []byte("A=\"x\n" + strings.Repeat(line, fileLimit/len(line)) + "\nLAST=the-last-value\n")
		if valuesOf(Parse(data))["LAST"] != "the-last-value" || !slices.Contains(Secrets(data), "the-last-value") {
			t.Errorf("the last line is lost after many of %q", line)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range formats {
		f.Add([]byte(c.text))
	}
	constant := []string{skippedMultiline, skippedNoEquals, skippedBadName, literalDollar, setAgain}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, secrets := Parse(data), Secrets(data)
		for _, d := range file.Diagnostics {
			if d.Line < 1 || !slices.Contains(constant, d.Message) {
				t.Errorf("diagnostic %v", d)
			}
		}
		for name, value := range valuesOf(file) {
			if !isName(name) || strings.Contains(value, "\n") || !Trivial(value) && !slices.Contains(secrets, value) {
				t.Errorf("%q=%q with secrets %q", name, value, secrets)
			}
		}
		if environ := Build(nil, file, Rules{}).Environ; strings.Contains(strings.Join(environ, ""), "\x00") {
			t.Errorf("no program could be given %q", environ)
		}
	})
}

func TestSecrets(t *testing.T) {
	for text, want := range map[string][]string{
		"A=first-value\nA=second-value":             {"first-value", "second-value"},
		"A=\"quoted value\" # why":                  {"quoted value"},
		"A=hunter2 # why":                           {"hunter2", "hunter2 # why"},
		"# OLD=retired-key":                         {"retired-key"},
		"my-key=odd-name":                           {"odd-name"},
		"TOKEN: yaml-style":                         {"yaml-style"},
		"KEY=\"" + pem + "\"":                       strings.Fields(pemBody),
		`KEY="line-one\nline-two"`:                  {`line-one\nline-two`, "line-one", "line-two"},
		"URL=postgres://u:p#x%40y@h/db":             {"p#x%40y", "p#x@y"},
		"URL=https://ghp_token@host/x":              {"ghp_token"},
		"URL=jdbc:pg://h/db?user=u&password=s3cret": {"s3cret"},
		"export DB_PASSWORD = 1234":                 {"export DB_PASSWORD = 1234", "DB_PASSWORD=1234"},
	} {
		got := Secrets([]byte(text))
		for _, secret := range want {
			if !slices.Contains(got, secret) {
				t.Errorf("Secrets(%q) = %q, which lacks %q", text, got, secret)
			}
		}
	}
	if got := Secrets([]byte("# plain words, a=b\nA=1\nB=true\nC=3000\nD=development\nE=\nTOKEN=\n")); len(got) > 0 {
		t.Errorf("trivial values count as secrets: %q", got)
	}
	if got := Secrets([]byte("URL=https://example.test/@scope")); len(got) != 1 {
		t.Errorf("a path counts as a password: %q", got)
	}
}
