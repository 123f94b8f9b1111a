package consent

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Shell returns the shell and flags that a script's first line asks for, or
// plain sh. A script for any other interpreter is an error.
func Shell(script []byte) ([]string, error) {
	first, _, _ := bytes.Cut(script, []byte("\n"))
	line, ok := strings.CutPrefix(string(first), "#!")
	words := strings.Fields(line)
	if !ok || len(words) == 0 {
		return []string{"sh"}, nil
	}
	if strings.Contains(line, "\r") {
		return nil, errors.New("its first line ends in a lone CR, which a shell does not take for the end of a line")
	}
	if path.Base(words[0]) == "env" {
		words = slices.DeleteFunc(words[1:], func(word string) bool { return word == "-S" })
	}
	if len(words) == 0 || !slices.Contains([]string{"sh", "dash", "bash", "zsh"}, path.Base(words[0])) {
		return nil, fmt.Errorf("its first line, %.80q, names no shell (sh, dash, bash or zsh)", first)
	}
	// By name only, so that the shell is the user's and not a file of the repository.
	words[0] = path.Base(words[0])
	return slices.DeleteFunc(words, func(word string) bool { return word == "-" || word == "--" }), nil
}
