package agent

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/google/renameio/v2"

	"tyba-sidecar/internal/core/data/store"
)

// pollLogin is the pace when the system has no file watcher left to give.
const pollLogin = 2 * time.Second

// KeepLogin keeps a login valid in and out of the sandbox until stop is called.
// Providers retire a refresh token once it is used, so whoever refreshes first
// must reach the user's file, and from there every other session.
func (p Profile) KeepLogin(r Request) (stop func()) {
	if !r.Sandboxed || p.builtin == nil {
		return func() {}
	}
	f := p.folders(r)[0]
	quit := make(chan struct{})
	var keeper sync.WaitGroup
	keeper.Go(func() { f.keepLogin(r, quit) })
	return sync.OnceFunc(func() {
		close(quit)
		keeper.Wait()
	})
}

func (f folder) keepLogin(r Request, quit <-chan struct{}) {
	// A failure, such as a half-written file, is made good by the next change
	// or else reported by the next launch.
	update := func() { _ = f.syncLogin(r, false) }
	defer update()
	keepAnswers := func() { _ = f.keepAnswers(r) } // At worst the question is asked again.
	defer keepAnswers()

	userFile := f.userLogin()
	var events <-chan fsnotify.Event
	var overflows <-chan error
	var ticks <-chan time.Time
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer watcher.Close()
		events, overflows = watcher.Events, watcher.Errors
	}
	if err != nil || watcher.Add(f.private(r)) != nil || store.IgnoreMissing(watcher.Add(filepath.Dir(userFile))) != nil {
		ticks = time.Tick(pollLogin)
	} else if f.item != nil {
		ticks = time.Tick(pollKeychain)
	}
	update() // either file may have changed before the watch began
	for {
		select {
		case event := <-events:
			if event.Name == userFile || filepath.Base(event.Name) == f.login {
				update()
			}
			if slices.ContainsFunc(f.edits, func(e edit) bool { return filepath.Join(f.private(r), e.name) == event.Name }) {
				keepAnswers()
			}
		case <-overflows:
			update()
		case <-ticks:
			update()
		case <-quit:
			return
		}
	}
}

func (f folder) userLogin() string {
	return store.Real(filepath.Join(cmp.Or(f.logins, f.user), f.login))
}

// readLogin returns the user's login, and the way to replace it where it was found.
func (f folder) readLogin() (login object, save func(object) error, err error) {
	if f.item != nil {
		if login, err = f.item.read(); login != nil || err != nil {
			return login, f.item.write, err
		}
	}
	file := f.userLogin()
	login, err = readObject(os.OpenFile, file)
	return login, func(renewed object) error {
		return renameio.WriteFile(file, renewed.encode(), 0o600, renameio.WithTempDir(filepath.Dir(file)))
	}, err
}

// syncLogin merges the user's login and the session's, against the version
// that they last shared. A launch also restores one that the session lost.
func (f folder) syncLogin(r Request, launch bool) error {
	lock, err := lockFolder(filepath.Dir(f.userLogin()))
	if err != nil {
		return store.IgnoreMissing(err) // the user has never run this agent
	}
	defer lock.Close()
	root, err := f.open(r)
	if err != nil {
		return err
	}
	defer root.Close()

	user, save, err := f.readLogin()
	if err != nil {
		return err
	}
	own, err := readObject(root.OpenFile, f.login)
	if err != nil && !launch {
		return err
	}
	shared, _ := readObject(os.OpenFile, f.record(r, "login")) // without it, the user's wins

	if f.renewal != nil {
		if err := f.takeRefresh(r, root, user, shared, own, save); err != nil {
			return err
		}
	}
	if reflect.DeepEqual(user, shared) && (len(own) > 0 || !launch) {
		return nil
	}
	if err := writeLogin(root, f.login, own, withOwnLogins(user, shared, own)); err != nil {
		return err
	}
	return store.WriteFile(f.record(r, "login"), user.encode())
}

// takeRefresh renews the user's login with the refresh token that the session
// has been given, if there is one. If that is another account's, the provider's
// answer goes to the session alone.
func (f folder) takeRefresh(r Request, root *os.Root, user, shared, own object, save func(object) error) error {
	token := f.renewal.pending(user, shared, own)
	hash := func(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }
	var foreign string // a token that is known not to be the user's
	if token == "" || store.Read(f.record(r, "foreign"), &foreign) == nil && foreign == hash(token) {
		return nil
	}
	answer, err := f.renewal.redeem(r, token)
	if errors.Is(err, errRefused) {
		return store.Write(f.record(r, "foreign"), hash(token))
	} else if err != nil {
		return err
	}
	if f.renewal.sameAccount(r, user.child(f.renewal.table), answer) {
		f.renewal.apply(user, answer)
		return save(user)
	}
	f.renewal.apply(own, answer)
	return errors.Join(store.Write(f.record(r, "foreign"), hash(answer.RefreshToken)), writeLogin(root, f.login, nil, own))
}

func writeLogin(root *os.Root, name string, old, login object) error {
	switch {
	case reflect.DeepEqual(old, login):
		return nil
	case len(login) == 0:
		return store.IgnoreMissing(root.Remove(name))
	}
	return store.Replace(root, name, login.encode(), 0o600)
}

// lockFolder orders the sessions of all repositories without leaving a file
// in the user's folder.
func lockFolder(path string) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

// tokenNames are what the agents call an access token.
var tokenNames = []string{"accessToken", "access_token", "access"}

// withOwnLogins is the user's login, and those that were first made in the session.
func withOwnLogins(user, shared, own object) object {
	merged := object{}
	for name, value := range own {
		if _, wasShared := shared[name]; !wasShared {
			merged[name] = value
		}
	}
	for name, value := range user {
		// A member without tokens of its own is a list of logins, such as for MCP servers.
		list := user.child(name)
		has := func(token string) bool { return list[token] != nil }
		if list != nil && !slices.ContainsFunc(tokenNames, has) {
			value = map[string]any(withOwnLogins(list, shared.child(name), own.child(name)))
		}
		merged[name] = value
	}
	return merged
}
