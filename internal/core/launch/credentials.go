package launch

import (
	"context"

	"tyba-sidecar/internal/core/confine/credentials"
	"tyba-sidecar/internal/core/input/env"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/workspace"
)

// fromCredentials forwards the user's signing key and logins, where the repository has those grants.
func (l *Launch) fromCredentials(ctx context.Context) (c Contribution, err error) {
	s := l.Session
	if !l.confined {
		return c, nil
	}
	if !l.grants.Credentials && !l.grants.Sign {
		if l.purpose.Agent != nil {
			c.Notices = []string{SigningNotice(s)}
		}
		return c, nil
	}
	// The cached configuration lacks the secrets.
	config, err := s.Repo.Git.Git().ReadConfig(ctx)
	if err != nil {
		return c, err
	}
	if l.grants.Credentials {
		l.gitConfig = credentials.OwnLogins(config)
	}
	forwarded, err := credentials.Forward(ctx, credentials.Request{
		Home:     s.Machine.Home,
		Dir:      s.Folder.Credentials(),
		Checkout: s.Repo.Checkout(),
		Git:      config,
		Environ:  append(git.Inherited(), "PATH="+s.Machine.SearchPath()),
		Picked:   s.Machine.User().Pick(ctx, credentials.Variables()...),
		Logins:   l.grants.Credentials,
	})
	if err != nil {
		return c, err
	}
	return Contribution{
		Layers:  []env.Layer{{Origin: "credentials", Vars: forwarded.Env}},
		Grant:   forwarded.Grant,
		Secrets: forwarded.Secrets,
		Notices: forwarded.Notices,
		Release: []func(){forwarded.Close},
	}, nil
}

// SigningNotice is for a user who signs their commits, while sessions cannot.
// It is known before an agent is launched, so that it can be said then.
func SigningNotice(s *workspace.Session) string {
	if !s.LacksSigning() {
		return ""
	}
	return "you sign your commits, so commits will fail in the sandbox until you allow signing for this repository (--sign)"
}
