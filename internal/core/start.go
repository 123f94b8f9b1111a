package core

import (
	"context"
	"os"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/confine/credentials"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/tty/terminal"
)

// Start launches an agent in a host, where it waits for setup. With Resume, a
// live agent is left as it is.
func (r *Repo) Start(_ context.Context, p api.StartParams) (api.Session, error) {
	s, _, err := r.launchIn(p, false)
	return s, err
}

// StartAttached is Start with a connection to the agent's terminal, made before
// the agent starts, so that none of its output is missed.
func (r *Repo) StartAttached(_ context.Context, p api.StartParams) (api.Session, *terminal.Client, error) {
	return r.launchIn(p, true)
}

func (r *Repo) launchIn(p api.StartParams, attach bool) (api.Session, *terminal.Client, error) {
	h, err := r.findIntact(p.Session)
	if err != nil {
		return api.Session{}, nil, err
	}
	j := job{Launch: p.Launch, Kind: api.Interactive}
	if p.Headless {
		j.Kind = api.Headless
	} else if p.Resume {
		j.Kind = api.Resumed
	}
	client, err := h.startAgent(j, attach)
	if j.Kind != api.Resumed || !fault.Is(err, fault.Busy) {
		return present(h.record), client, err
	}
	s, err := h.current()
	if p.Prompt != "" {
		s.Notices = append(s.Notices, "the agent was already running, so the prompt was not passed on")
	}
	if err == nil && attach {
		client, err = h.dial()
	}
	return s, client, err
}

func (h *handle) startAgent(j job, attach bool, extra ...*os.File) (client *terminal.Client, err error) {
	if h.record.AgentActive() {
		return nil, h.agentBusy()
	}
	profile, err := h.checkLaunch(h.record, j.Launch)
	if err != nil {
		return nil, err
	} else if j.Launch.Headless && !j.Launch.NoWait && setupFellShort(h.record.Setup.State) {
		return nil, h.notSetUp(j.Kind)
	}
	if len(j.Launch.Command) == 0 {
		j.Launch.Agent = profile.Name
	}
	var files []*os.File
	err = h.updateIf(func(record *session.Record) error {
		if record.AgentActive() {
			return h.agentBusy()
		}
		lock, err := store.Lock(context.Background(), h.folder.AgentLock())
		if err != nil {
			return err
		}
		files = append(files, lock)
		record.Agent = api.Agent{State: api.AgentRunning, Name: profile.Name, Kind: j.Kind}
		if record.Setup.State == api.SetupRunning && !j.Launch.NoWait {
			record.Agent.State = api.AgentWaiting
		}
		record.SetupLast = false
		record.AgentRuns++
		record.SetNotices(session.AboutLaunch, h.signingNotice())
		if !hasTerminal(j.Kind) {
			return h.log(true).Reset()
		}
		listener, err := terminal.Listen(h.folder.Socket())
		files = append(files, listener)
		if err == nil && attach {
			j.Size = terminal.CurrentSize()
			client, err = terminal.Dial(h.folder.Socket())
		}
		return err
	})
	if err != nil {
		for _, file := range files {
			file.Close()
		}
		return nil, err
	}
	j.Role = roleAgent
	_, err = h.spawn(j, append(files, extra...)...)
	return client, err
}

// signingNotice is known before the launch, so it is said then.
func (h *handle) signingNotice() string {
	if own, _ := h.own(); !h.sandboxed() || own.Credentials && !h.record.Untrusted {
		return ""
	}
	return credentials.SigningNotice(h.tree.Config)
}

func (h *handle) agentBusy() error {
	return fault.New(fault.Busy, "an agent is already at work in %q", h.record.Name).
		WithHint("join it with `tyba-sidecar attach %s`, or end it with `tyba-sidecar stop %[1]s`", h.record.Name)
}

func (h *handle) notSetUp(kind api.Kind) error {
	refusal := fault.New(fault.Failed, "the agent did not start, because %s", setupShortfall(h.record.Setup.State)).
		WithHint("`tyba-sidecar setup %s` runs setup again", h.record.Name)
	if h.record.Setup.State == api.SetupNeedsApproval {
		refusal.Code = fault.NeedsApproval
	}
	if kind == api.Headless {
		refusal.Hint += "; --no-wait starts the agent without it"
	}
	return refusal
}
