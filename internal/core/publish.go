package core

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/privategit"
)

func (h *handle) private() privategit.Dir {
	return privategit.Dir{Tree: h.tree, Inside: func(argv []string) (*exec.Cmd, error) { return h.gitPolicy(argv[0], true).Wrap(argv) }}
}

// publish brings out the commits that were made inside the sandbox.
func (h *handle) publish(ctx context.Context) (privategit.Result, error) {
	return h.noteSync(h.private().Publish(ctx))
}

// sync also brings in the ones that were made outside.
func (h *handle) sync(ctx context.Context) error {
	_, err := h.noteSync(h.private().Sync(ctx))
	return err
}

// noteSync may run beside other work on the handle, so it leaves h.record alone.
func (h *handle) noteSync(result privategit.Result, err error) (privategit.Result, error) {
	notices := result.Notices
	if err != nil {
		cause := fault.From(err)
		oneLine := strings.Join(strings.Fields(cause.Message), " ")
		err = fault.New(cause.Code, "commits could not pass between the sandbox and the repository: %s", oneLine).
			WithHint("none is lost; %s", cmp.Or(cause.Hint, "the next command on this session tries again"))
		notices = append(notices, fault.Sentence(err))
	}
	if record, loadErr := h.sessions.Load(h.record.ID); loadErr == nil && !slices.Equal(record.Notices[session.AboutGit], notices) {
		_, _ = h.sessions.Update(h.record.ID, func(record *session.Record) error {
			record.SetNotices(session.AboutGit, notices...)
			return nil
		})
	}
	return result, err
}
