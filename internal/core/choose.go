package core

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/agent"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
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
	case request.Attempts != 0 && request.Check == "":
		return agent.Profile{}, fault.New(fault.Invalid, "attempts are made only to pass a check").WithHint("add --check")
	case request.Attempts < 0:
		return agent.Profile{}, fault.New(fault.Invalid, "the number of attempts is negative").WithHint("give 1 or more")
	}
	if err := checkCommands(append([]string{request.Check}, request.Command...)...); err != nil {
		return agent.Profile{}, err
	}
	profile, err := r.chooseAgent(record, request)
	if err != nil {
		return profile, err
	}
	err = profile.Validate(agent.Request{Headless: request.Headless, Resume: request.Resume, Prompt: request.Prompt})
	return profile, cmp.Or(err, r.checkSandbox())
}

// checkCommands refuses what no program could be given.
func checkCommands(words ...string) error {
	if slices.ContainsFunc(words, func(word string) bool { return strings.ContainsRune(word, 0) }) {
		return fault.New(fault.Invalid, "a command cannot hold a NUL character").WithHint("take it out")
	}
	return nil
}

// checkoutRecord stands for a session that would be made from the checkout now.
func (r *Repo) checkoutRecord(ctx context.Context) session.Record {
	files, _ := r.checkoutFiles(ctx) // creating the session reports the error
	return session.Record{Versions: versionsOf(files)}
}
