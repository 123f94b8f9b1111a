package launch

import (
	"context"
	"maps"

	"tyba-sidecar/internal/core/confine/toolchain"
	"tyba-sidecar/internal/core/input/env"
)

// unconfinedVariables let a command outside the sandbox reach what it is there for.
var unconfinedVariables = []string{"SSH_AUTH_SOCK", "DOCKER_*", "DBUS_SESSION_BUS_ADDRESS", "XDG_*", "GNUPGHOME"}

// fromTools gives the user's programs and their settings, with logins only where those are granted.
func (l *Launch) fromTools(ctx context.Context) (c Contribution, err error) {
	home, user := l.Session.Machine.Home, l.Session.Machine.User()
	vars := user.Pick(ctx, append(toolchain.Variables(), toolchain.Referenced(home)...)...)
	if !l.confined || l.grants.Credentials {
		c.Secrets = toolchain.Secrets(home, vars)
	}
	if l.confined {
		c.Grant, vars = toolchain.Settings(home, vars, l.grants.Credentials)
		c.Grant.Add(toolchain.Programs(home, user.Path(), l.agentPrograms()...))
		c.Grant.Add(toolchain.Git(home, l.gitConfig, l.grants.Credentials))
	} else {
		maps.Copy(vars, user.Pick(ctx, unconfinedVariables...))
	}
	c.Layers = []env.Layer{{Origin: "tools", Vars: vars}}
	return c, nil
}

// agentPrograms names the agent's own program, which need not be on PATH.
func (l *Launch) agentPrograms() []string {
	if profile := l.purpose.Agent; profile != nil && profile.Program != "" && len(l.purpose.Request.Command) == 0 {
		return []string{profile.Program}
	}
	return nil
}
