package schedule

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/text"
)

// marker ends the one line of a crontab that is ours.
const marker = " # tyba-sidecar schedules"

// Install makes the user's crontab run argv every minute, with the NAME=value
// pairs of environ. It replaces the line of an earlier Install.
func Install(ctx context.Context, argv, environ []string) (api.Timer, error) {
	words := []string{"* * * * *"}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		words = append(words, name+"="+quote(value))
	}
	for _, arg := range argv {
		words = append(words, quote(arg))
	}
	// Cron would mail any output, every minute.
	line := strings.Join(words, " ") + " >/dev/null 2>&1" + marker
	if strings.Contains(line, "\n") {
		return api.Timer{}, fault.New(fault.Failed, "a crontab cannot hold a path with a line break").
			WithHint("move tyba-sidecar, or its folders, to a path without one")
	}
	if err := replaceLine(ctx, line+"\n"); err != nil {
		return api.Timer{}, err
	}
	return api.Timer{Installed: true, Line: line}, nil
}

// Uninstall takes the line out again, if it is there.
func Uninstall(ctx context.Context) (api.Timer, error) { return api.Timer{}, replaceLine(ctx, "") }

// quote makes a word for cron's shell. Cron ends a command at a bare %, and some
// crons halve \\, so an empty pair of quotes follows each backslash.
func quote(word string) string {
	return strings.NewReplacer(`'\''`, `'\''`, `\`, `\''`, `%`, `\%`).Replace(text.Quote(word))
}

// replaceLine puts ours where the marked line is, or else at the end.
func replaceLine(ctx context.Context, ours string) error {
	before, err := crontab(ctx, "-l", "")
	if err != nil {
		return err
	}
	var after strings.Builder
	for line := range strings.Lines(before) {
		if bare := strings.TrimSpace(line); strings.HasSuffix(bare, marker) && !strings.HasPrefix(bare, "#") {
			line, ours = ours, ""
		} else if ours != "" && !strings.HasSuffix(line, "\n") {
			line += "\n"
		}
		after.WriteString(line)
	}
	after.WriteString(ours)
	if after.String() == before {
		return nil
	}
	_, err = crontab(ctx, "-", after.String())
	return err
}

// crontab lists (-l) or replaces (-) the user's crontab.
func crontab(ctx context.Context, action, input string) (string, error) {
	const otherWay = "use the systemd timer in docs/schedules.md"
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "crontab", action)
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "LC_ALL=C"), strings.NewReader(input), &stderr
	output, err := cmd.Output()
	switch complaint := strings.TrimSpace(stderr.String()); {
	case err == nil:
		return string(output), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", fault.New(fault.Failed, "there is no crontab program on PATH").WithHint("install cron, or " + otherWay)
	case action == "-l" && strings.Contains(complaint, "no crontab for"):
		// Only this failure means an empty crontab. After any other, writing would wipe it.
		return "", nil
	default:
		return "", fault.New(fault.Failed, "`crontab %s` failed: %s", action, text.Line(cmp.Or(complaint, err.Error()))).
			WithHint("your crontab is unchanged; put that right, or " + otherWay)
	}
}
