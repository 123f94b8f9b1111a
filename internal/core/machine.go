package core

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/input/config"
	"tyba-sidecar/internal/core/input/env"
)

// machine is what does not depend on a repository. Its functions read once.
type machine struct {
	store.Folders
	settings func() (config.User, error)
	user     func() *env.User
}

func locate() (*machine, error) {
	folders, err := store.Locate()
	m := &machine{Folders: folders}
	m.settings = sync.OnceValues(func() (config.User, error) { return config.LoadUser(m.Settings, m.Home) })
	m.user = sync.OnceValue(func() *env.User {
		return env.LoadUser(context.Background(), m.loginCache(), func() { _ = spawnRefresh() })
	})
	return m, err
}

func (m *machine) data(name ...string) string {
	return filepath.Join(append([]string{m.Data}, name...)...)
}

func (m *machine) loginCache() string { return m.data("login.json") }

func (m *machine) ports() session.Ports { return session.Ports{Dir: m.data("ports")} }

// stores lists the sessions of every repository.
func (m *machine) stores() (stores []session.Store) {
	keys, _ := store.Names(m.data("repos"))
	for _, key := range keys {
		stores = append(stores, m.store(key))
	}
	return stores
}

func (m *machine) store(key string) session.Store {
	return session.Store{Dir: m.data("repos", key), Folders: m.data("sessions"), Request: context.Background()}
}

// lookUp finds a session by its id, whichever repository it belongs to.
func (m *machine) lookUp(id string) (session.Record, error) {
	for _, sessions := range m.stores() {
		if sessions.Has(id) {
			return sessions.Load(id)
		}
	}
	return session.Record{}, fs.ErrNotExist
}

// owner returns the session whose worktree holds a link-free path.
func (m *machine) owner(path string) (session.Record, bool) {
	// A shell that was in a worktree when it was removed is now in its session's folder.
	for top, depth := range map[string]int{"worktrees": 1, "sessions": 0} {
		rest, inside := strings.CutPrefix(path, m.data(top)+"/")
		if parts := strings.Split(rest, "/"); inside && len(parts) > depth {
			if id, ok := session.IDOf(parts[depth]); ok {
				record, err := m.lookUp(id)
				return record, err == nil
			}
		}
	}
	return session.Record{}, false
}
