// Package watch tells an editor of changes, whichever process made them. It only
// keeps editors current: no safety depends on it.
package watch

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/automation"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/input/consent"
	"tyba-sidecar/internal/core/workspace"
)

const (
	// saveDelay lets the several events of one save pass as one.
	saveDelay    = 10 * time.Millisecond
	pollInterval = time.Second
)

// Watcher reports changes to approvals, .tyba/ files and sessions, by whichever
// process.
type Watcher struct {
	ctx  context.Context
	emit func(api.Event)
	work chan func() // all state below belongs to the goroutine that runs these

	files    *fsnotify.Watcher // nil until the first Add, and while polling
	polling  bool
	consents map[string]*consentWatch // by the top folder of a checkout or worktree
	sessions map[string]*sessionWatch // by the folder of records
}

// New starts a watcher that lasts as long as ctx. It also fires the
// schedules that fall due meanwhile.
func New(ctx context.Context, emit func(api.Event)) *Watcher {
	w := &Watcher{ctx: ctx, emit: emit, work: make(chan func()), consents: map[string]*consentWatch{}, sessions: map[string]*sessionWatch{}}
	go w.run()
	go automation.FireWhenDue(ctx)
	return w
}

// do runs f on the watcher's goroutine, and returns when it has.
func (w *Watcher) do(f func()) {
	done := make(chan struct{})
	select {
	case w.work <- func() { defer close(done); f() }:
		<-done
	case <-w.ctx.Done():
	}
}

// Add watches a repository's checkout and its sessions.
func (w *Watcher) Add(r *workspace.Repo) {
	m, _ := workspace.Locate(w.ctx) // The caller's own ends with its request, and has found the same folders.
	r = m.Repo(r.Git)
	w.do(func() {
		w.addConsent(r, r.Checkout(), "")
		if records := r.Sessions.Records(); w.sessions[records] == nil {
			_ = store.MakeDir(records) // if this fails, so does the watch
			w.watch(records)
			w.sessions[records] = newSessionWatch(w, r)
		}
	})
}

// AddSession also watches a session's own .tyba/ files.
func (w *Watcher) AddSession(r *workspace.Repo, name string) {
	if record, err := r.Sessions.Find(name); err == nil {
		w.do(func() { w.addConsent(r, record.Path, record.Name) })
	}
}

func (w *Watcher) addConsent(r *workspace.Repo, top, session string) {
	if w.consents[top] == nil {
		_ = store.MakeDir(r.Approvals.Dir) // likewise
		w.watch(r.Approvals.Dir)
		w.consents[top] = &consentWatch{repo: r.Git, top: top, session: session}
		w.consents[top].look(w, false)
	}
}

// watch falls back on polling when the system has no more watches to give. A
// folder that is absent needs none: its parent's watch tells when it comes.
func (w *Watcher) watch(dir string) {
	if w.polling {
		return
	}
	var err error
	if w.files == nil {
		w.files, err = fsnotify.NewWatcher()
	}
	if err == nil {
		err = w.files.Add(dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.polling = true
		w.emit(api.Event{Notice: "changes are checked for once a second, because files cannot be watched (" + err.Error() +
			"); on Linux, raise fs.inotify.max_user_instances and max_user_watches"})
	}
}

func (w *Watcher) run() {
	var saved, poll, missed <-chan time.Time
	if runtime.GOOS == "darwin" {
		missed = time.Tick(pollInterval)
	}
	for {
		var events <-chan fsnotify.Event
		var overflows <-chan error
		if w.files != nil {
			events, overflows = w.files.Events, w.files.Errors
		}
		if w.polling && poll == nil {
			poll = time.Tick(pollInterval)
		}
		select {
		case <-w.ctx.Done():
			if w.files != nil {
				w.files.Close()
			}
			return
		case f := <-w.work:
			f()
		case event := <-events:
			if w.route(event.Name) && saved == nil {
				saved = time.After(saveDelay)
			}
		case <-saved:
			saved = nil
			w.lookAtConsents()
		case <-missed:
			w.lookForNewFolders()
		case <-overflows:
			w.lookAtAll()
		case <-poll:
			w.lookAtAll()
		}
	}
}

// route handles the change of a record, and reports whether it may be one of consent.
func (w *Watcher) route(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if sessions := w.sessions[dir]; sessions != nil {
		if id, ok := strings.CutSuffix(name, ".json"); ok {
			sessions.look(id, true)
		}
		return false
	}
	return name == consent.Folder || filepath.Base(dir) == consent.Folder || filepath.Base(dir) == "approvals"
}

func (w *Watcher) lookAtConsents() {
	// Checkouts, which have no session, go first: a session's review waits for git.
	bySession := func(a, b *consentWatch) int { return strings.Compare(a.session, b.session) }
	for _, watched := range slices.SortedFunc(maps.Values(w.consents), bySession) {
		if !watched.look(w, true) {
			delete(w.consents, watched.top)
		}
	}
}

// lookForNewFolders makes up for kqueue: fsnotify reports no new entry that sorts
// after a broken link, as .tyba does after .env.
func (w *Watcher) lookForNewFolders() {
	for _, watched := range w.consents {
		if !watched.hadFolder && store.Exists(watched.folder()) {
			w.lookAtConsents()
			return
		}
	}
}

func (w *Watcher) lookAtAll() {
	w.lookAtConsents()
	for _, sessions := range w.sessions {
		sessions.lookAtAll(true)
	}
}
