package text

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns a file that a person has saved into UTF-8 with no byte order mark. One with no mark stays as it is.
func Decode(saved []byte) []byte {
	// No decoder fails: a broken sequence becomes U+FFFD.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	return decoded
}
