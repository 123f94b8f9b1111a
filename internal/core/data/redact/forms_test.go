package redact

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"
)

func TestAnEncodedSecretIsMasked(t *testing.T) {
	const secret = "correct horse/battery"
	masks := New([]string{secret})
	for _, user := range []string{"a:", "me:", "you:"} {
		header := base64.StdEncoding.EncodeToString([]byte(user + secret))
		if got := string(masks.Mask([]byte(header))); !strings.Contains(got, "***") || len(got) > 14 {
			t.Errorf("%s became %s", header, got)
		}
	}
	if got := string(masks.Mask([]byte("?password=" + url.QueryEscape(secret)))); got != "?password=***" {
		t.Errorf("got %s", got)
	}
}
