package env

import (
	"os"
	"strings"

	"tyba-sidecar/internal/core/secret"
)

// Credentials returns the values, among the user's variables, whose names say
// that they are secret. They are masked in logs as .env values are.
func Credentials(vars map[string]string) (values []string) {
	for name, value := range vars {
		if secret.Name(name) {
			values = append(append(values, value), Embedded(value)...)
		}
	}
	return values
}

// Current is the environment of this process.
func Current() map[string]string {
	vars := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		vars[name] = value
	}
	return vars
}
