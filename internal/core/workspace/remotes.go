package workspace

import (
	"context"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/input/env"
	"tyba-sidecar/internal/core/vcs/forge"
	"tyba-sidecar/internal/core/vcs/git"
)

// Remotes are the two that a session's work goes through. In a fork they differ.
type Remotes struct {
	Push Remote // takes the session's branch
	Base Remote // has the project that pull requests are opened against
}

// Remote is one of the repository's remotes.
type Remote struct {
	Name    string
	Address string // as the user wrote it, before any insteadOf
}

// Remotes picks among those that the user has set up. A branch's own remote setting
// has no say, since git inside the sandbox can change it.
func (r *Repo) Remotes(ctx context.Context) (Remotes, error) {
	config, err := r.Git.Git().ReadConfig(ctx)
	if err != nil {
		return Remotes{}, err
	}
	var names []string
	for _, entry := range config {
		if rest, ok := strings.CutPrefix(entry.Key, "remote."); ok && strings.HasSuffix(rest, ".url") {
			names = append(names, strings.TrimSuffix(rest, ".url"))
		}
	}
	if len(names) == 0 {
		return Remotes{}, fault.New(fault.NotFound, "this repository has no remote").WithHint("add one, and name it origin")
	}
	firstOf := func(wanted ...string) Remote {
		wanted = append(wanted, names[0])
		name := wanted[slices.IndexFunc(wanted, func(name string) bool { return slices.Contains(names, name) })]
		return Remote{name, config.Get("remote." + name + ".url")}
	}
	return Remotes{Push: firstOf(config.Get("remote.pushdefault"), "origin"), Base: firstOf("upstream", "origin")}, nil
}

// Project finds the project on a forge that a remote leads to.
func (s *Session) Project(ctx context.Context, remote Remote) (forge.Project, error) {
	if project, ok := forge.ParseRemote(ctx, remote.Address); ok && strings.Contains(project.Host, ".") {
		return project, nil
	}
	// The address may be a short form that insteadOf spells out.
	address, err := s.Repo.Git.Git().Line(ctx, "remote", "get-url", "--", remote.Name)
	project, ok := forge.ParseRemote(ctx, address)
	if err == nil && !ok {
		err = fault.New(fault.NotFound, "the remote %s is not a project on GitHub or GitLab", remote.Name).
			WithHint("push the branch, and propose it in the way that the project asks for").
			Offering(api.ActionPush.On(s.Record.Ref()))
	}
	return project, err
}

// AsUser runs git in the checkout, with the user's logins and none of the hooks.
func (r *Repo) AsUser(ctx context.Context) git.Git { return r.Git.Git().Env(r.Machine.logins(ctx)...) }

// Fetch updates the refs that refspecs name, and nothing else.
func (r *Repo) Fetch(ctx context.Context, remote string, refspecs ...string) error {
	args := []string{
		"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head",
		"--no-recurse-submodules", "--no-auto-gc", "--refmap=", "--", remote,
	}
	return r.AsUser(ctx).Run(ctx, append(args, refspecs...)...)
}

// logins are the variables through which git, gh and glab reach a forge as the user does.
// An editor that was started from a dock has few of them.
func (m *Machine) logins(ctx context.Context) []string {
	picked := m.User().Pick(ctx,
		"SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "DBUS_SESSION_BUS_ADDRESS", "XDG_CONFIG_HOME",
		"GH_*", "GITHUB_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITLAB_*", "GLAB_*", "*_PROXY", "*_proxy")
	// A relative entry, such as node_modules/.bin, would let a repository supply the program.
	dirs := env.AbsoluteDirs(m.SearchPath())
	variables := []string{"PATH=" + strings.Join(dirs, ":")}
	for name, value := range picked {
		variables = append(variables, name+"="+value)
	}
	return variables
}
