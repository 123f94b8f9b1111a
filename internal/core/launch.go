package core

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"tyba-sidecar/internal/core/agent"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/confine/credentials"
	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/confine/toolchain"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/input/env"
	"tyba-sidecar/internal/core/vcs/git"
)

// purpose says what a launch is for.
type purpose struct {
	agent      *agent.Profile // nil for setup and teardown, which get no .env and no login
	request    api.Launch
	fullAccess bool
	explain    bool // only the environment is wanted, so nothing may change
}

// launch is the environment and the sandbox of one command. Every script, agent
// and exec gets them from prepare, and starts through start.
type launch struct {
	h       *handle
	policy  *sandbox.Policy // nil outside the sandbox
	built   env.Built
	plan    agent.Plan
	notices []string
	secrets []string // the user's, to mask beside those of .env

	layers  []env.Layer // strongest first
	grant   sandbox.Grant
	closers []func()
}

// unconfinedVariables let a command outside the sandbox reach what it is there for.
var unconfinedVariables = []string{"SSH_AUTH_SOCK", "DOCKER_*", "DBUS_SESSION_BUS_ADDRESS", "XDG_*", "GNUPGHOME"}

func (h *handle) prepare(ctx context.Context, p purpose) (l *launch, err error) {
	settings, err := h.settings()
	if err != nil {
		return nil, err
	}
	user, confined := h.user(), h.sandboxed() && !p.fullAccess
	l = &launch{h: h, notices: append([]string{user.Notice()}, settings.Warnings...)}
	l.layers = []env.Layer{user.Baseline(p.agent != nil), h.managed()}
	if p.agent == nil {
		l.grant.Mounts = []sandbox.Mount{{Path: h.folder.Launcher()}}
	} else if err := l.addAgent(ctx, p, confined); err != nil {
		return nil, err
	}
	tools := user.Pick(ctx, append(toolchain.Variables(), toolchain.Referenced(h.Home)...)...)
	if confined {
		if err := l.confine(ctx, p, tools); err != nil {
			l.close()
			return nil, err
		}
	} else {
		l.secrets = append(l.secrets, toolchain.Secrets(h.Home, tools)...)
		maps.Copy(tools, user.Pick(ctx, unconfinedVariables...))
		l.layers = append(l.layers, env.Layer{Origin: "tools", Vars: tools})
	}
	var dotenv env.File
	rules, _ := h.dotenvRules(p.agent)
	if p.agent != nil && !rules.Disabled {
		dotenv = l.loadDotenv()
	}
	l.built = env.Build(l.layers, dotenv, rules)
	l.notices = slices.DeleteFunc(append(l.notices, l.built.Notices...), func(notice string) bool { return notice == "" })
	return l, nil
}

func (h *handle) managed() env.Layer {
	r := h.record
	vars := map[string]string{
		"REPO_DIR": h.Path(), "WORKTREE_DIR": r.Path, "TYBA_WORKTREE": r.Path,
		"TYBA_SESSION_ID": r.ID, "TYBA_PORT": strconv.Itoa(r.Port),
	}
	if r.Phase != session.Ahead {
		vars["TYBA_SESSION"], vars["TYBA_BRANCH"] = r.Name, r.Branch
	}
	return env.Layer{Origin: "managed", Vars: vars}
}

func (m *machine) dotenvRules(profile *agent.Profile) (env.Rules, error) {
	settings, err := m.settings()
	rules := env.Rules{Disabled: !settings.Dotenv.Enabled, Allow: settings.Dotenv.Allow, Skip: settings.Dotenv.Skip, AnyAgentOwned: agent.AnyOwned()}
	if profile != nil {
		rules.Agent, rules.AgentOwned = profile.Name, profile.Owned
	}
	return rules, err
}

func (l *launch) addAgent(ctx context.Context, p purpose, confined bool) (err error) {
	h, profile := l.h, *p.agent
	config, notices := h.repoConfig(h.record)
	login, allowed := h.user().Pick(ctx, profile.Login...), h.user().Pick(ctx, config.Agent.Env.Allow...)
	if !p.explain {
		request := h.agentRequest(profile, p.request)
		request.Sandboxed, request.Login = confined, login
		if l.plan, err = profile.Plan(request); err != nil {
			return err
		}
		l.closers = append(l.closers, profile.KeepLogin(request))
	}
	l.notices = slices.Concat(l.notices, notices, l.plan.Notices)
	l.layers = slices.Insert(l.layers, 0, env.Layer{Origin: "login", Vars: l.plan.Env})
	l.layers = append(l.layers, env.Layer{Origin: "login", Vars: login}, env.Layer{Origin: "allow", Vars: allowed})
	l.secrets = slices.Concat(env.Credentials(login), env.Credentials(allowed))
	l.grant.Add(l.plan.Grant)
	return nil
}

func (h *handle) agentRequest(profile agent.Profile, request api.Launch) agent.Request {
	conversation, launched := h.record.Conversations[profile.Name]
	return agent.Request{
		Headless: request.Headless, Resume: request.Resume, Prompt: request.Prompt, Conversation: conversation, Launched: launched,
		Home: h.Home, Worktree: h.record.Path, Checkout: h.visibleCheckout(), StateDir: h.folder.AgentState(profile.Name),
	}
}

func (l *launch) confine(ctx context.Context, p purpose, tools map[string]string) error {
	h := l.h
	own, err := h.own()
	if err != nil {
		return err
	}
	granted, gitConfig := own.Credentials && !h.record.Untrusted, h.tree.Config
	if granted {
		if gitConfig, err = l.forwardCredentials(ctx); err != nil {
			return err
		}
		l.secrets = append(l.secrets, toolchain.Secrets(h.Home, tools)...)
	} else if p.agent != nil {
		l.notices = append(l.notices, credentials.SigningNotice(gitConfig))
	}
	copies, tools := toolchain.Settings(h.Home, tools, granted)
	l.layers = append(l.layers, env.Layer{Origin: "tools", Vars: tools})
	var programs []string
	if p.agent != nil && p.agent.Program != "" && len(p.request.Command) == 0 {
		programs = append(programs, p.agent.Program)
	}
	l.grant.Add(copies)
	l.grant.Add(toolchain.Programs(h.Home, h.user().Path(), programs...))
	l.grant.Add(toolchain.Git(h.Home, gitConfig, granted))
	l.policy = h.policy(l.grant)
	switch {
	case p.explain:
		return nil
	case sandbox.PrivateGitDir:
		return h.private().Seed(ctx)
	}
	notice, err := h.checkSharedGitDir(ctx)
	l.notices = append(l.notices, notice)
	return err
}

// forwardCredentials returns git's configuration with its secrets, which are never cached.
func (l *launch) forwardCredentials(ctx context.Context) (git.Config, error) {
	h := l.h
	config, err := h.repo.Git().ReadConfig(ctx)
	if err != nil {
		return nil, err
	}
	forwarded, err := credentials.Forward(ctx, credentials.Request{
		Home: h.Home, Dir: h.folder.Credentials(), Checkout: h.Path(), Git: config,
		Environ: append(git.Inherited(), "PATH="+h.searchPath()), Picked: h.user().Pick(ctx, credentials.Variables()...),
	})
	if err != nil {
		return nil, err
	}
	l.grant.Add(forwarded.Grant)
	l.layers = append(l.layers, env.Layer{Origin: "credentials", Vars: forwarded.Env})
	l.secrets, l.notices = append(l.secrets, forwarded.Secrets...), append(l.notices, forwarded.Notices...)
	l.closers = append(l.closers, forwarded.Close)
	return config, nil
}

func (l *launch) loadDotenv() env.File {
	var visible func(string) bool
	if l.policy != nil {
		visible = l.policy.Visible
	}
	file, err := env.Load(filepath.Join(l.h.record.Path, ".env"), visible)
	if err != nil {
		l.notices = append(l.notices, fmt.Sprintf(".env was not loaded: %s", fault.Sentence(err)))
	}
	return file
}

func (l *launch) close() {
	for _, release := range l.closers {
		release()
	}
}
