package redact

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
)

// forms lists the ways in which shells and JSON spell a secret between their
// quotes. None is shorter than the secret.
func forms(secret string) []string {
	if !strings.ContainsFunc(secret, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune("'\"\\$`", r) }) {
		return []string{secret}
	}
	return []string{
		secret,
		strings.ReplaceAll(secret, "'", `'\''`),                   // set -x in bash and zsh
		strings.ReplaceAll(secret, "'", `'"'"'`),                  // set and export -p in dash
		escape(secret, "\"\\$`", nil),                             // export -p in bash
		escape(secret, `'\`, octal),                               // $'...' in bash, when the locale is not UTF-8
		escape(secret, `'\`, meta),                                // the same in zsh
		strings.ReplaceAll(escape(secret, `"\`, nil), "\t", `\t`), // JSON
	}
}

// encodings lists the ways in which a request spells a secret: in a URL, and in
// base64 at each of its three alignments, as within the login of a Basic header.
func encodings(secret string) (encoded []string) {
	const shortest, longest = 8, 256 // A shorter one would match by chance, and a longer one is no login.
	if len(secret) < shortest || len(secret) > longest {
		return nil
	}
	for before := range 3 {
		whole := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), secret...))
		// The characters at each end also depend on the neighbouring bytes.
		encoded = append(encoded, whole[(before*8+5)/6:(before+len(secret))*8/6])
	}
	return append(encoded, url.QueryEscape(secret))
}

// escape puts a backslash before each special byte, and spells those beyond
// ASCII with high, if it is given.
func escape(secret, special string, high func(byte) string) string {
	var out strings.Builder
	for _, c := range []byte(secret) {
		switch {
		case c > '~' && high != nil:
			out.WriteString(high(c))
		case strings.IndexByte(special, c) >= 0:
			out.Write([]byte{'\\', c})
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

func octal(c byte) string { return fmt.Sprintf(`\%03o`, c) }

func meta(c byte) string {
	c &^= 0x80
	if c < ' ' {
		return `\M-\C-` + string(rune(c+'@'))
	}
	return `\M-` + string(rune(c))
}
