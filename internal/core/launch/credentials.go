package launch

import (
	"context"

	"tyba-sidecar/internal/core/confine/credentials"
	"tyba-sidecar/internal/core/input/env"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/workspace"
)

// fromCredentials forwards the user's logins, where the repository has that grant.
func (l *Launch) fromCredentials(ctx context.Context) (c Contribution, err error) {
	s := l.Session
	if !l.confined {
		return c, nil
	}
	if !l.grants.Credentials {
		if l.purpose.Agent != nil {
			c.Notices = []string{credentials.SigningNotice(l.gitConfig)}
		}
		return c, nil
	}
	// The cached configuration lacks the secrets.
	if l.gitConfig, err = s.Repo.Git.Git().ReadConfig(ctx); err != nil {
		return c, err
	}
	forwarded, err := credentials.Forward(ctx, credentials.Request{
		Home:     s.Machine.Home,
		Dir:      s.Folder.Credentials(),
		Checkout: s.Repo.Checkout(),
		Git:      l.gitConfig,
		Environ:  append(git.Inherited(), "PATH="+s.Machine.SearchPath()),
		Picked:   s.Machine.User().Pick(ctx, credentials.Variables()...),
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

// SigningNotice is known before an agent is launched, so that it can be said then.
func SigningNotice(s *workspace.Session) string {
	if grants, _ := s.Grants(); !s.Sandboxed() || grants.Credentials {
		return ""
	}
	return credentials.SigningNotice(s.Tree.Config)
}
