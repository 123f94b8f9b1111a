package core

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/agent"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/credentials"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/session"
	"tyba-sidecar/internal/core/store"
	"tyba-sidecar/internal/core/terminal"
)

func (m *machine) catalog() (agent.Catalog, error) {
	settings, err := m.settings()
	return agent.Catalog{Custom: settings.Agents, Path: m.user().Path(), Shell: m.user().Baseline(false).Vars["SHELL"]}, err
}

// chooseAgent picks, with no agent named: the one to resume, the repository's
// default if it is installed, the user's default, or the first installed.
func (r *Repo) chooseAgent(record session.Record, request api.Launch) (agent.Profile, error) {
	catalog, err := r.catalog()
	switch {
	case err != nil:
		return agent.Profile{}, err
	case len(request.Command) > 0 && request.Agent != "":
		return agent.Profile{}, fault.New(fault.Invalid, "both an agent and a command were named").WithHint("name one of them")
	case len(request.Command) > 0:
		return catalog.ForCommand(request.Command), nil
	case request.Agent != "":
		return catalog.Choose(request.Agent)
	case request.Resume && record.LastAgent != "":
		return catalog.Choose(record.LastAgent)
	}
	if config, _ := r.repoConfig(record); config.Agent.Default != "" {
		if profile, err := catalog.Choose(config.Agent.Default); err == nil {
			return profile, nil
		}
	}
	settings, _ := r.settings()
	return catalog.Choose(settings.Agent.Default)
}

// CheckLaunch refuses a launch that could not start in a new session, so that
// none is made for it.
func (r *Repo) CheckLaunch(ctx context.Context, request api.Launch) error {
	_, err := r.checkLaunch(r.checkoutRecord(ctx), request)
	return err
}

func (r *Repo) checkLaunch(record session.Record, request api.Launch) (agent.Profile, error) {
	switch {
	case request.Check != "" && !request.Headless:
		return agent.Profile{}, fault.New(fault.Invalid, "a check needs a headless run").WithHint("add --headless")
	case request.Attempts < 0:
		return agent.Profile{}, fault.New(fault.Invalid, "the number of attempts is negative").WithHint("give 1 or more")
	case slices.ContainsFunc(append([]string{request.Check}, request.Command...), func(arg string) bool { return strings.ContainsRune(arg, 0) }):
		return agent.Profile{}, fault.New(fault.Invalid, "a command cannot hold a NUL character").WithHint("take it out")
	}
	profile, err := r.chooseAgent(record, request)
	if err != nil {
		return profile, err
	}
	return profile, cmp.Or(profile.Validate(agent.Request{Headless: request.Headless, Resume: request.Resume, Prompt: request.Prompt}), r.checkSandbox())
}

// Start launches an agent in a host, where it waits for setup. With Resume, a
// live agent is left as it is.
func (r *Repo) Start(ctx context.Context, p api.StartParams) (api.Session, error) {
	s, _, err := r.launchIn(ctx, p, false)
	return s, err
}

// StartAttached is Start with a connection to the agent's terminal, made before
// the agent starts, so that none of its output is missed.
func (r *Repo) StartAttached(ctx context.Context, p api.StartParams) (api.Session, *terminal.Client, error) {
	return r.launchIn(ctx, p, true)
}

func (r *Repo) launchIn(_ context.Context, p api.StartParams, attach bool) (api.Session, *terminal.Client, error) {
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
	if p.Resume && !p.Headless && fault.Is(err, fault.Busy) {
		if _, err = h.current(); err == nil && attach {
			client, err = h.dial()
		}
	}
	return h.present(h.record), client, err
}

func (h *handle) startAgent(j job, attach bool, extra ...*os.File) (client *terminal.Client, err error) {
	if h.record.AgentActive() {
		return nil, h.agentBusy()
	}
	profile, err := h.checkLaunch(h.record, j.Launch)
	if err != nil {
		return nil, err
	} else if j.Launch.Headless && !j.Launch.NoWait && setupFellShort(h.record.Setup.State) {
		return nil, h.notSetUp()
	}
	if len(j.Launch.Command) == 0 {
		j.Launch.Agent = profile.Name
	}
	var files []*os.File
	err = h.updateIf(func(record *session.Record) error {
		if record.AgentActive() {
			return h.agentBusy()
		}
		lock, err := store.Lock(h.folder.AgentLock())
		if err != nil {
			return err
		}
		files = append(files, lock)
		record.Agent = api.Agent{State: api.AgentRunning, Name: profile.Name, Kind: j.Kind}
		if record.Setup.State == api.SetupRunning && !j.Launch.NoWait {
			record.Agent.State = api.AgentWaiting
		}
		record.SetupLast = false
		record.Note(session.AboutLaunch, h.signingNotice())
		if !hasTerminal(j.Kind) {
			return h.log(true).Reset()
		}
		listener, err := terminal.Listen(h.folder.Socket())
		if files = append(files, listener); err == nil && attach {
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

func (h *handle) notSetUp() error {
	code := fault.Failed
	if h.record.Setup.State == api.SetupNeedsApproval {
		code = fault.NeedsApproval
	}
	return fault.New(code, "the agent did not start, because %s", setupShortfall(h.record)).
		WithHint("`tyba-sidecar setup %s` runs setup again; --no-wait starts the agent without it", h.record.Name)
}

func setupShortfall(record session.Record) string {
	switch state := record.Setup.State; state {
	case api.SetupNeedsApproval:
		return "setup needs approval and has not run"
	case api.SetupCancelled, api.SetupInterrupted:
		return "setup was " + string(state)
	default:
		return "setup " + strings.ReplaceAll(string(state), "-", " ")
	}
}

// Attach connects to the terminal of a session's agent.
func (r *Repo) Attach(_ context.Context, p api.SessionParams) (*terminal.Client, error) {
	h, err := r.find(p.Session)
	if err != nil {
		return nil, err
	}
	return h.dial()
}

func (h *handle) dial() (*terminal.Client, error) {
	name := h.record.Name
	gone := fault.New(fault.NotFound, "no agent is running in %q", name).WithHint("`tyba-sidecar resume %s` continues its last conversation", name)
	if !h.record.AgentActive() {
		return nil, gone
	} else if !hasTerminal(h.record.Agent.Kind) {
		return nil, fault.New(fault.Busy, "the agent in %q is headless, and has no terminal", name).WithHint("follow it with `tyba-sidecar logs %s --agent --follow`", name)
	}
	client, err := terminal.Dial(h.folder.Socket())
	if err != nil && !store.Held(h.folder.AgentLock()) {
		return nil, gone
	}
	return client, err
}

// Stop ends all that a session runs: SIGTERM first, and SIGKILL after a grace period.
func (r *Repo) Stop(ctx context.Context, p api.SessionParams) (api.Session, error) {
	h, err := r.find(p.Session)
	if err != nil {
		return api.Session{}, err
	}
	h.stopAll()
	_, _ = h.publish(ctx) // the session's notices say if this fails
	return h.current()
}

// stopAll ends the agent first, or one that waits would start when setup ends.
func (h *handle) stopAll() (any bool) {
	if h.record.Agent.State == api.AgentWaiting {
		any = h.runs().Stop(roleAgent)
	}
	return h.runs().Stop("") || any
}

// Wait returns once neither setup nor an agent runs.
func (r *Repo) Wait(ctx context.Context, p api.SessionParams) (api.Session, error) {
	h, err := r.findOrRemoved(p.Session)
	if err != nil {
		return api.Session{}, err
	}
	for store.Held(h.folder.SetupLock()) || store.Held(h.folder.AgentLock()) {
		if err := errors.Join(store.Await(ctx, h.folder.SetupLock()), store.Await(ctx, h.folder.AgentLock())); err != nil {
			return api.Session{}, ctx.Err()
		}
	}
	if h.record.Phase == session.Ready {
		_, _ = h.publish(ctx) // likewise
	}
	return h.current()
}

// Failure says why a session's last run, its agent's or else its setup's, did
// not succeed. It is nil if it did.
func Failure(s api.Session) error {
	switch agent := s.Agent; {
	case s.SetupLast || agent.State == api.AgentNone:
		return SetupFailure(s)
	case agent.State == api.AgentInterrupted:
		return fault.New(fault.Failed, "the host of %q was killed while its agent ran", s.Name).WithHint("`tyba-sidecar resume %s` continues", s.Name)
	case agent.ExitCode != nil && *agent.ExitCode != 0:
		return fault.New(fault.Failed, "the agent in %q exited with status %d", s.Name, *agent.ExitCode)
	}
	return nil
}

// SetupFailure is the same for setup alone.
func SetupFailure(s api.Session) error {
	if !setupFellShort(s.Setup.State) {
		return nil
	}
	return fault.New(fault.Failed, "%s in %q", setupShortfall(session.Record{Setup: s.Setup}), s.Name).
		WithHint("`tyba-sidecar logs %s` shows its log, and `tyba-sidecar setup %[1]s` runs it again", s.Name)
}
