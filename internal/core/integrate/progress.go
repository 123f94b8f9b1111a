package integrate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/run"
	"tyba-sidecar/internal/core/workspace"
)

type progressKey struct{}

// WithProgress has the slow use cases of this package tell what they are doing, a line at a time.
func WithProgress(ctx context.Context, report func(line string)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

func progress(ctx context.Context, format string, args ...any) {
	if report, ok := ctx.Value(progressKey{}).(func(string)); ok {
		report(fmt.Sprintf(format, args...))
	}
}

// followAgent passes the log of a session's headless agent on as progress, until the agent ends.
func followAgent(ctx context.Context, s *workspace.Session) error {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		writer.CloseWithError(run.FollowLog(ctx, s.Repo, api.LogParams{SessionParams: byID(s), Agent: true}, writer))
	}()
	lines := bufio.NewReader(reader)
	for {
		line, err := lines.ReadString('\n')
		if line != "" {
			progress(ctx, "%s", strings.TrimSuffix(line, "\n"))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
