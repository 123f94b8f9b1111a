package core

import (
	"context"
	"fmt"
	"os"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/git"
)

// Doctor checks what the product needs of the machine, and gives each fix.
func Doctor(ctx context.Context) (checks []api.Check, err error) {
	m, err := locate()
	if err != nil {
		return nil, err
	}
	for _, check := range []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"git", checkGit}, {"data folder", m.checkData}, {"settings", m.checkSettings},
		{"sandbox", m.checkConfinement}, {"login PATH", m.checkPath}, {"agents", m.checkAgents},
	} {
		detail, err := check.run(ctx)
		result := api.Check{Name: check.name, OK: err == nil, Detail: detail}
		if err != nil {
			result.Detail, result.Fix = err.Error(), fault.From(err).Hint
		}
		checks = append(checks, result)
	}
	return checks, nil
}

func checkGit(ctx context.Context) (string, error) {
	version, err := git.At("/").Line(ctx, "version")
	var major, minor int
	_, _ = fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	if err == nil && (major < 2 || major == 2 && minor < 39) {
		err = fault.New(fault.Failed, "%s is too old", version).WithHint("install git 2.39 or later")
	}
	return version, err
}

func (m *machine) checkData(context.Context) (string, error) {
	probe := m.data(".doctor")
	defer os.Remove(probe)
	return m.Data, store.WriteFile(probe, []byte("can this be written?\n"))
}

func (m *machine) checkSettings(context.Context) (string, error) {
	settings, err := m.settings()
	if !store.Exists(m.Settings) {
		return "the defaults; " + m.Settings + " can change them", err
	}
	return strings.Join(append([]string{m.Settings}, settings.Warnings...), "; "), err
}

func (m *machine) checkConfinement(ctx context.Context) (string, error) {
	if settings, err := m.settings(); err == nil && !settings.Sandbox.Enabled {
		return "turned off in your settings: scripts and agents can do all that you can", nil
	}
	return "an allowed write landed, and a denied one did not", sandbox.Probe(ctx, m.Data)
}

func (m *machine) checkPath(context.Context) (string, error) {
	if notice := m.user().Notice(); notice != "" {
		return "", fault.New(fault.Failed, "%s", notice).WithHint("make `$SHELL -l -i -c true` finish without asking for input")
	}
	return m.user().Path(), nil
}

func (m *machine) checkAgents(context.Context) (string, error) {
	catalog, err := m.catalog()
	installed := catalog.Installed()
	if len(installed) <= 1 {
		return "none found, so sessions start your shell; install claude, codex, gemini or opencode, or name your own in the settings", err
	}
	if settings, _ := m.settings(); err == nil {
		_, err = catalog.Choose(settings.Agent.Default)
	}
	return strings.Join(installed, ", "), err
}
