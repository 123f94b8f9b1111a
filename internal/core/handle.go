package core

import (
	"context"
	"os/exec"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/logfile"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/host"
	"tyba-sidecar/internal/core/vcs/worktree"
)

// handle is one session, with its record as it was last read or written.
type handle struct {
	*Repo
	record session.Record
	folder session.Folder
	tree   worktree.Worktree
}

func (r *Repo) find(name string) (*handle, error) {
	if name == "" {
		return nil, fault.New(fault.Invalid, "no session was named").WithHint("`tyba-sidecar list` shows the sessions")
	}
	record, err := r.sessions.Find(name)
	if fault.Is(err, fault.NotFound) && r.recoverSteps(context.Background()) {
		record, err = r.sessions.Find(name)
	}
	if err != nil {
		return nil, err
	}
	return r.handle(record)
}

// findIntact is find for what needs the worktree itself.
func (r *Repo) findIntact(name string) (*handle, error) {
	h, err := r.find(name)
	if err != nil {
		return nil, err
	}
	return h, h.tree.Intact(h.record.Name)
}

func (r *Repo) load(id string) (*handle, error) {
	record, err := r.sessions.Load(id)
	if err != nil {
		return nil, err
	}
	return r.handle(record)
}

func (r *Repo) handle(record session.Record) (*handle, error) {
	if record.Repo != r.repo && store.Exists(record.Repo.Checkout) {
		r = r.open(record.Repo)
	}
	config, err := r.gitConfig()
	if err != nil {
		return nil, err
	}
	settings, err := r.settings()
	if err != nil {
		return nil, err
	}
	h := &handle{Repo: r, record: record, folder: r.sessions.Folder(record.ID)}
	h.tree = worktree.Worktree{
		Repo: r.repo, Config: config, ID: record.ID, Path: record.Path, Branch: record.Branch, Untrusted: record.Untrusted,
		SearchPath: func() string { return r.filterPath(config) }, Dir: string(h.folder), RegistryLock: r.file("worktrees.lock"),
	}
	if settings.Sandbox.Enabled {
		h.tree.Confine = func(argv []string) (*exec.Cmd, error) { return h.gitPolicy(argv[0], false).Wrap(argv) }
	}
	return h, nil
}

func (h *handle) set(record session.Record) {
	h.record, h.tree.Branch, h.tree.Untrusted = record, record.Branch, record.Untrusted
}

func (h *handle) update(change func(*session.Record)) error {
	return h.updateIf(func(record *session.Record) error { change(record); return nil })
}

func (h *handle) updateIf(change func(*session.Record) error) error {
	record, err := h.sessions.Update(h.record.ID, change)
	if err == nil {
		h.set(record)
	}
	return err
}

// current reads the record again, for the answer to a request.
func (h *handle) current() (api.Session, error) {
	record, err := h.sessions.Load(h.record.ID)
	if err != nil {
		return api.Session{}, err
	}
	h.set(record)
	return present(record), nil
}

func (h *handle) runs() host.Runs { return host.Runs(h.folder.Runs()) }

func (h *handle) log(agent bool) logfile.Log { return logfile.Log(h.folder.Log(agent)) }

// sandboxed reports whether the user has left the sandbox on.
func (h *handle) sandboxed() bool { return h.tree.Confine != nil }

// checkSandbox refuses up front what a host could only report later.
func (r *Repo) checkSandbox() error {
	settings, err := r.settings()
	if err != nil || !settings.Sandbox.Enabled {
		return err
	}
	return sandbox.Available()
}
