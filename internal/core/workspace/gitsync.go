package workspace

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

// Private is the git directory that the session's sandbox uses.
func (s *Session) Private() privategit.Dir {
	inside := func(argv []string) (*exec.Cmd, error) { return s.gitPolicy(argv[0], true).Wrap(argv) }
	return privategit.Dir{Tree: s.Tree, Inside: inside}
}

// Publish brings out the commits that were made inside the sandbox. A failure
// also becomes a notice of the session, so a caller that can go on may drop it.
func (s *Session) Publish(ctx context.Context) (privategit.Result, error) {
	return s.NoteSync(s.Private().Publish(ctx))
}

// Sync is Publish that also brings in the commits that were made outside.
func (s *Session) Sync(ctx context.Context) error {
	_, err := s.NoteSync(s.Private().Sync(ctx))
	return err
}

// NoteSync stores what a sync has to say. It may run beside other work on the
// session, so it leaves s.Record alone.
func (s *Session) NoteSync(result privategit.Result, err error) (privategit.Result, error) {
	notices := result.Notices
	if err != nil {
		cause := fault.From(err)
		oneLine := strings.Join(strings.Fields(cause.Message), " ")
		err = fault.New(cause.Code, "commits could not pass between the sandbox and the repository: %s", oneLine).
			WithHint("none is lost; %s", cmp.Or(cause.Hint, "the next command on this session tries again"))
		notices = append(notices, fault.Sentence(err))
	}
	sessions, id := s.Repo.Sessions, s.Record.ID
	if record, loadErr := sessions.Load(id); loadErr == nil && !slices.Equal(record.Notices[session.AboutGit], notices) {
		_, storeErr := sessions.Update(id, func(record *session.Record) error {
			record.SetNotices(session.AboutGit, notices...)
			return nil
		})
		s.Report("storing the notices of git", storeErr)
	}
	return result, err
}
