package toolchain

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"tyba-sidecar/internal/core/data/store"
)

// activationCache spares a launch the start of a second sandbox. Like every
// record it holds no variable's value but paths: for the rest it notes where in
// the worktree's files they stand. A value that a command computed stands
// nowhere, so a project that has one is activated at each launch.
type activationCache struct {
	Project
	key string
}

type activationRecord struct {
	Key     string             `json:"key"`
	Stamp   store.Stamp        `json:"stamp"`
	Paths   map[string]string  `json:"paths"`
	Quoted  map[string]excerpt `json:"quoted"`
	Notices []string           `json:"notices"`
}

type excerpt struct {
	File  string `json:"file"`
	Start int    `json:"start"`
	End   int    `json:"end"`
}

func hashOf(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

func (c activationCache) file() string { return filepath.Join(c.Folder, "activation.json") }

func (c activationCache) load() (Activation, bool) {
	var record activationRecord
	if store.Read(c.file(), &record) != nil || record.Key != c.key || !record.Stamp.Fresh() {
		return Activation{}, false
	}
	activation := Activation{Vars: map[string]string{}, Notices: record.Notices}
	maps.Copy(activation.Vars, record.Paths)
	contents := map[string][]byte{}
	for name, at := range record.Quoted {
		if contents[at.File] == nil {
			contents[at.File] = c.read(at.File)
		}
		if at.Start < 0 || at.Start > at.End || at.End > len(contents[at.File]) {
			return Activation{}, false
		}
		activation.Vars[name] = string(contents[at.File][at.Start:at.End])
	}
	return activation, true
}

func (c activationCache) save(activation Activation, stamp store.Stamp) error {
	record := activationRecord{
		Key: c.key, Stamp: stamp, Notices: activation.Notices, Paths: map[string]string{}, Quoted: map[string]excerpt{},
	}
	contents := map[string][]byte{}
	for path := range stamp {
		if name, ok := strings.CutPrefix(path, c.Worktree+"/"); ok {
			contents[name] = c.read(name)
		}
	}
	for name, value := range activation.Vars {
		if at, found := findExcerpt(contents, value); found {
			record.Quoted[name] = at
		} else if strings.HasSuffix(name, "PATH") || filepath.IsAbs(value) && store.Exists(value) {
			record.Paths[name] = value
		} else {
			return store.IgnoreMissing(os.Remove(c.file()))
		}
	}
	return store.Write(c.file(), record)
}

func findExcerpt(contents map[string][]byte, value string) (excerpt, bool) {
	for name, content := range contents {
		if start := bytes.Index(content, []byte(value)); start >= 0 {
			return excerpt{name, start, start + len(value)}, true
		}
	}
	return excerpt{}, false
}
