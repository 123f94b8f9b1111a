package env

import (
	"os"
	"strings"
)

// Credentials returns the values, among the user's variables, whose names say
// that they are secret. They are masked in logs as .env values are.
func Credentials(vars map[string]string) (values []string) {
	for name, value := range vars {
		for _, word := range []string{"KEY", "TOKEN", "SECRET", "PASS", "AUTH"} {
			if strings.Contains(strings.ToUpper(name), word) {
				values = append(values, value)
				break
			}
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
