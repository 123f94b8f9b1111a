package pattern

import (
	"strings"
	"testing"
)

func TestWhatAPatternMatches(t *testing.T) {
	for _, c := range []struct {
		pattern, host string
		port          int
		want          bool
	}{
		{"api.example.com", "API.example.com.", 443, true},
		{" api.example.com ", "api.example.com", 80, true},
		{"api.example.com", "api.example.com", 22, false},
		{"api.example.com", "x.api.example.com", 443, false},
		{"db.example.com:5432", "db.example.com", 5432, true},
		{"db.example.com:5432", "db.example.com", 443, false},
		{"*.example.org", "a.b.example.org", 443, true},
		{"*.example.org", "example.org", 443, false},
		{"*.example.org", "badexample.org", 443, false},
		{"localhost:9200", "127.0.0.1", 9200, true},
		{"[::1]:9200", "app.localhost", 9200, true},
		{"localhost:9200", "::ffff:127.0.0.1", 9200, true},
		{"localhost:9200", "127.0.0.2", 9200, false},
		{"2001:db8::1", "[2001:DB8:0::1]", 443, true},
	} {
		p, err := Parse(c.pattern)
		host, valid := Host(c.host)
		if err != nil || !valid || p.Matches(Destination{host, c.port}) != c.want {
			t.Errorf("%q on %s port %d: want %v (error %v, valid %v)", c.pattern, c.host, c.port, c.want, err, valid)
		}
	}
}

func TestABadPatternSaysWhatToWrite(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "such as api.example.com",
		"https://api.example.com": "without the rest of the URL",
		"10.0.0.0/8":              "or a range",
		"example.com:http":        "1 to 65535",
		"example.com:0":           "1 to 65535",
		"example.com:*":           "1 to 65535",
		"*":                       "open the network",
		"api.*.com":               "only stand first",
		"*.10.0.0.1":              "before a domain",
		"*.localhost":             "before a domain",
		"bücher.example":          "xn--",
		"a b.example":             "only letters",
		"127.1":                   "only letters",
		".example.com":            "only letters",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q in it", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a.example", "*.example.org:8443", "[::1]:80", "::ffff:10.0.0.1", "A.localhost."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(p.String()); err != nil || again != p {
			t.Errorf("%q was read as %#v, and that as %#v (%v)", text, p, again, err)
		}
	})
}
