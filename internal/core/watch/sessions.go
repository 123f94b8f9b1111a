package watch

import (
	"errors"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/logfile"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/workspace"
)

// sessionWatch follows the sessions of one repository.
type sessionWatch struct {
	w         *Watcher
	r         *workspace.Repo
	last      map[string]api.Session
	following map[run]bool
	counts    map[run]int // how many of each there had been
}

// run is a session's setup, or its agent.
type run struct {
	id    string
	agent bool
}

func newSessionWatch(w *Watcher, r *workspace.Repo) *sessionWatch {
	s := &sessionWatch{w: w, r: r, last: map[string]api.Session{}, following: map[run]bool{}, counts: map[run]int{}}
	s.lookAtAll(false)
	return s
}

func (s *sessionWatch) lookAtAll(report bool) {
	ids, _ := store.Names(s.r.Sessions.Records())
	for _, id := range append(ids, slices.Collect(maps.Keys(s.last))...) {
		s.look(strings.TrimSuffix(id, ".json"), report)
	}
}

func (s *sessionWatch) look(id string, report bool) {
	record, err := s.r.Sessions.Load(id)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return
	}
	setup, agent := run{id, false}, run{id, true}
	if record.Setup.State != api.SetupRunning && s.following[setup] || !record.AgentActive() && s.following[agent] {
		return // the end of a run is reported after the last of its output
	}
	// A run can begin and end between two looks. It is then told from its start.
	if s.missed(setup, record.SetupRuns) && report && !record.Setup.Ahead {
		record.Setup = api.Setup{State: api.SetupRunning}
	}
	if s.missed(agent, record.AgentRuns) && report && record.Agent.State == api.AgentExited && !record.Agent.Kind.HasTerminal() {
		record.Agent.State, record.Agent.ExitCode = api.AgentRunning, nil
	}

	before, known := s.last[id]
	now := before
	now.Removed = true
	if err == nil {
		now = s.r.Machine.Present(record)
	}
	if report && (known || !now.Removed) && !reflect.DeepEqual(now, before) {
		s.w.emit(api.Event{Session: &now})
	}
	if now.Removed {
		delete(s.last, id)
		return
	}
	s.last[id] = now
	if now.Setup.State == api.SetupRunning {
		s.follow(setup, now, true)
	}
	if record.AgentActive() {
		s.follow(agent, now, !record.Agent.Kind.HasTerminal())
	}
}

// missed reports, once, that another run has begun. While one is being
// followed, that waits for the look at its end.
func (s *sessionWatch) missed(r run, count int) bool {
	if s.following[r] || s.counts[r] == count {
		return false
	}
	s.counts[r] = count
	return true
}

// follow streams a run's log, and looks again when the run ends: a host that is
// killed writes no record, but it does let go of its lock.
func (s *sessionWatch) follow(r run, of api.Session, logged bool) {
	if s.following[r] {
		return
	}
	s.following[r] = true
	folder := s.r.Sessions.Folder(r.id)
	go func() {
		ended := store.Released(folder.RunLock(r.agent))
		if logged {
			out := outputWriter{s.w, api.Output{Repo: of.Repo, Session: of.Name, Agent: r.agent}}
			_ = logfile.Log(folder.Log(r.agent)).Follow(s.w.ctx, ended, out)
		}
		<-ended
		s.w.do(func() {
			delete(s.following, r)
			s.look(r.id, true)
		})
	}()
}

type outputWriter struct {
	w      *Watcher
	output api.Output
}

func (o outputWriter) Write(p []byte) (int, error) {
	o.output.Text = string(p)
	if len(p) > 0 {
		o.w.do(func() { o.w.emit(api.Event{Output: &o.output}) })
	}
	return len(p), nil
}
