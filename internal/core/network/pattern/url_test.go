package pattern

import (
	"fmt"
	"testing"
)

func TestTheServersInAText(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:p@ss@API.example.com/@scope/x":        "[api.example.com]",
		"postgresql+asyncpg://u:p@db.example/app":         "[db.example:5432]",
		"jdbc:mysql://db.example:3307/app?x=1":            "[db.example:3307]",
		"mongodb://a.example:27018,b.example/db":          "[a.example:27018 b.example:27017]",
		"mongodb+srv://u:p@cluster.abc.example.net/db":    "[*.abc.example.net:27017]",
		"mongodb+srv://example.net/db":                    "[]",
		"redis://:password@[::1]":                         "[localhost:6379]",
		"https://one.example,https://two.example,direct":  "[one.example two.example]",
		`index = "sparse+https://crates.example/index/",`: "[crates.example]",
		"s3://bucket/key file:///tmp/x sqlite://app.db":   "[]",
		"https://${HOST}/ https://*.example.com":          "[]",
	} {
		if got := fmt.Sprint(InText(text)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzInText(f *testing.F) {
	f.Add("mongodb+srv://u:p@a.b.example/db postgres://[::1]:1,b")
	f.Fuzz(func(t *testing.T, text string) {
		for _, p := range InText(text) {
			if again, err := Parse(p.String()); err != nil || again != p || p.Wildcard && p.Port == 0 {
				t.Errorf("%q gave %#v (%v)", text, p, err)
			}
		}
	})
}
