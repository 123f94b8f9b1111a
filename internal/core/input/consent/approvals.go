package consent

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
)

// Approved is a file's exact bytes, together with the proof that the user
// approved them: no other package can make one.
type Approved struct{ record approval }

// Path is the file's place in the repository.
func (a Approved) Path() string { return a.record.Path }

// SHA256 is the digest that was approved.
func (a Approved) SHA256() string { return digest(a.record.Content) }

// Bytes is what takes effect.
func (a Approved) Bytes() []byte { return Normalise(a.record.Content) }

// FullAccess reports whether the script may run outside the sandbox.
func (a Approved) FullAccess() bool { return a.record.FullAccess }

// approval keeps the content, so that a session can go on using its version
// after the file has changed, and a later review can show the difference.
type approval struct {
	Path       string    `json:"path"`
	Content    []byte    `json:"content"`
	FullAccess bool      `json:"fullAccess"`
	At         time.Time `json:"at"`
}

// Approvals are those of one repository on this machine, one file each.
type Approvals struct{ Dir string }

func (a Approvals) file(filePath, sha256 string) string {
	return filepath.Join(a.Dir, path.Base(filePath)+"-"+sha256+".json")
}

// Lookup returns the version of a file with that digest, if it is approved now.
func (a Approvals) Lookup(path, sha256 string) (Approved, bool) {
	var record approval
	if store.Read(a.file(path, sha256), &record) != nil || record.Path != path || digest(record.Content) != sha256 {
		return Approved{}, false
	}
	return Approved{record}, true
}

// Approve records the user's approval of exactly this version.
func (a Approvals) Approve(file File, fullAccess bool) error {
	if file.Problem != nil {
		return file.Problem
	}
	name := a.file(file.Path, file.SHA256)
	if err := store.Read(name, &approval{}); errors.Is(err, store.ErrNewer) {
		return err
	}
	return store.WriteDurable(name, approval{file.Path, file.Content, fullAccess && file.Path != api.ConfigPath, time.Now()})
}

// Revoke withdraws the approvals of one digest, or all if it is empty, and
// returns how many there were.
func (a Approvals) Revoke(sha256 string) (int, error) {
	names, err := store.Names(a.Dir)
	revoked := 0
	for _, name := range names {
		if sha256 == "" || strings.HasSuffix(name, "-"+sha256+".json") {
			err = errors.Join(err, store.IgnoreMissing(os.Remove(filepath.Join(a.Dir, name))))
			revoked++
		}
	}
	return revoked, err
}

// latest returns the version of a file that was approved last.
func (a Approvals) latest(filePath string) (last approval, ok bool) {
	names, _ := store.Names(a.Dir)
	for _, name := range names {
		var record approval
		if strings.HasPrefix(name, path.Base(filePath)+"-") &&
			store.Read(filepath.Join(a.Dir, name), &record) == nil && record.At.After(last.At) {
			last, ok = record, true
		}
	}
	return last, ok
}
