package core

import (
	"errors"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/logfile"
	"tyba-sidecar/internal/core/session"
	"tyba-sidecar/internal/core/store"
)

// sessionWatch follows the sessions of one repository.
type sessionWatch struct {
	w    *Watcher
	r    *Repo
	last map[string]api.Session
	runs map[run]bool // those being followed
}

// run is a session's setup, or its agent.
type run struct {
	id    string
	agent bool
}

func newSessionWatch(w *Watcher, r *Repo) *sessionWatch {
	s := &sessionWatch{w: w, r: r, last: map[string]api.Session{}, runs: map[run]bool{}}
	s.lookAtAll(false)
	return s
}

func (s *sessionWatch) lookAtAll(report bool) {
	ids, _ := store.Names(s.r.sessions.Records())
	for _, id := range append(ids, slices.Collect(maps.Keys(s.last))...) {
		s.look(strings.TrimSuffix(id, ".json"), report)
	}
}

func (s *sessionWatch) look(id string, report bool) {
	record, err := s.r.sessions.Load(id)
	before, known := s.last[id]
	if err != nil && !errors.Is(err, fs.ErrNotExist) || !known && record.Phase != session.Ready {
		return
	}
	now := before
	if now.Removed = true; err == nil {
		now = s.r.present(record)
	}
	if now.Setup.State != api.SetupRunning && s.runs[run{id, false}] || !record.AgentActive() && s.runs[run{id, true}] {
		return // the end of a run is reported after the last of its output
	}
	if s.last[id] = now; now.Removed {
		delete(s.last, id)
	}
	if report && !reflect.DeepEqual(now, before) {
		s.w.emit(api.Event{Session: &now})
	}
	if now.Removed {
		return
	}
	// A run can begin and end between two looks, and its output is still news.
	missedSetup := report && (!known || now.Setup.State != before.Setup.State) && !record.Setup.Ahead && before.Setup.State != api.SetupRunning && (record.ScriptRan || record.CommandRan)
	if now.Setup.State == api.SetupRunning || missedSetup {
		s.follow(run{id, false}, now, true)
	}
	if record.AgentActive() {
		s.follow(run{id, true}, now, !hasTerminal(record.Agent.Kind))
	}
}

// follow streams a run's log, and looks again when the run ends: a host that is
// killed writes no record, but it does let go of its lock.
func (s *sessionWatch) follow(r run, of api.Session, logged bool) {
	if s.runs[r] {
		return
	}
	s.runs[r] = true
	folder := s.r.sessions.Folder(r.id)
	go func() {
		ended := store.Released(runLock(folder, r.agent))
		if logged {
			_ = logfile.Log(folder.Log(r.agent)).Follow(s.w.ctx, ended, outputWriter{s.w, api.Output{Repo: of.Repo, Session: of.Name, Agent: r.agent}})
		}
		<-ended
		s.w.do(func() {
			delete(s.runs, r)
			s.look(r.id, true)
		})
	}()
}

type outputWriter struct {
	w      *Watcher
	output api.Output
}

func (o outputWriter) Write(p []byte) (int, error) {
	if o.output.Text = string(p); len(p) > 0 {
		o.w.do(func() { o.w.emit(api.Event{Output: &o.output}) })
	}
	return len(p), nil
}
