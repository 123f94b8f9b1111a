package launch

import (
	"path/filepath"
	"slices"

	"tyba-sidecar/internal/core/agent"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/input/env"
	"tyba-sidecar/internal/core/workspace"
)

// DotenvRules say which names of .env are withheld, from one agent or with a nil profile from any.
func DotenvRules(m *workspace.Machine, profile *agent.Profile) (env.Rules, error) {
	settings, err := m.Settings()
	rules := env.Rules{
		Disabled:      !settings.Dotenv.Enabled,
		Allow:         settings.Dotenv.Allow,
		Skip:          settings.Dotenv.Skip,
		AnyAgentOwned: agent.AnyOwned(),
	}
	if profile != nil {
		rules.Agent, rules.AgentOwned = profile.Name, profile.Owned
	}
	return rules, err
}

// buildEnv lays the sources' variables over the worktree's .env. It comes last,
// since .env may only lead to a file that the sandbox can see.
func (l *Launch) buildEnv() {
	var dotenv env.File
	rules, _ := DotenvRules(l.Session.Machine, l.purpose.Agent) // No Session is made while the settings are broken.
	if (l.purpose.Agent != nil || l.purpose.App) && !rules.Disabled {
		dotenv = l.loadDotenv()
	}
	l.Env = env.Build(slices.Concat(l.Given.Overrides, l.Given.Layers), dotenv, rules)
	l.Given.Notices = append(l.Given.Notices, l.Env.Notices...)
}

func (l *Launch) loadDotenv() env.File {
	var visible func(string) bool
	if l.Policy != nil {
		visible = l.Policy.Visible
	}
	file, err := env.Load(filepath.Join(l.Session.Record.Path, ".env"), visible)
	if err != nil {
		l.Given.Notices = append(l.Given.Notices, ".env was not loaded: "+fault.Sentence(err))
	}
	return file
}
