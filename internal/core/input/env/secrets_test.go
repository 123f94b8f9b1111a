package env

import (
	"slices"
	"testing"
)

func TestASecretInsideALongerValueIsFound(t *testing.T) {
	for line, want := range map[string]string{
		`HEADER="Bearer open-sesame"`:                             "open-sesame",
		`HEADERS=Authorization: Basic dXNlcjpwdw`:                 "dXNlcjpwdw",
		`ACCOUNT='{"client":"shop","client_secret":"swordfish"}'`: "swordfish",
		`HOOK=https://chat.example/services/T01/a1B2c3D4e5F6g7`:   "a1B2c3D4e5F6g7",
		`KEYS=first-key-00001,second-key-0002`:                    "second-key-0002",
	} {
		if got := Secrets([]byte(line)); !slices.Contains(got, want) {
			t.Errorf("%s gave %q", line, got)
		}
	}
}

func TestOrdinaryWordsOfAValueAreLeftAlone(t *testing.T) {
	for _, value := range []string{"My Wonderful Application", "https://api2.staging.example/v1/documents"} {
		if got := Embedded(value); len(got) > 0 {
			t.Errorf("%s gave %q", value, got)
		}
	}
}
