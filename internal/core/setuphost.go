package core

import (
	"context"
	"fmt"
	"os"
	"time"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
)

// slowSetup is how long a setup takes before running it ahead is worth a word.
const slowSetup = 5 * time.Second

// hostSetup is the host's side. It holds lock until the result is stored, and
// then stays for as long as a server that setup left behind does.
func (h *handle) hostSetup(ctx context.Context, lock *os.File) error {
	began := time.Now()
	plan, err := h.planSetup() // approvals are checked again now that the bytes run
	run := h.runScripts(ctx, err, plan.include, plan.steps)
	if run.result.State == api.SetupSucceeded && plan.skipped != nil {
		run.result = api.Setup{State: api.SetupNeedsApproval}
	}
	notices := append(plan.notices, run.notices...)
	if run.result.Denied {
		notices = append(notices, denialHint(h.record.Name))
	}
	if run.result.State == api.SetupSucceeded && time.Since(began) > slowSetup {
		notices = append(notices, h.aheadTip())
	}
	err = h.update(func(record *session.Record) {
		record.Setup, record.SetupLast = run.result, !record.AgentActive()
		record.SetNotices(session.AboutSetup, notices...)
	})
	lock.Close()
	run.linger(ctx)
	return err
}

func denialHint(name string) string {
	return fmt.Sprintf("this looks like the sandbox's doing: `tyba-sidecar approve --session %s --full-access` runs the script outside it "+
		"(`repo update --full-access` your own command), and `tyba-sidecar repo update --credentials` lets sessions use your logins", name)
}

// aheadTip mentions setup.ahead, once for each repository.
func (h *handle) aheadTip() string {
	if config, _ := h.repoConfig(h.record); config.Setup.Ahead || !h.record.ScriptRan || os.Mkdir(h.file("told-of-ahead"), 0o700) != nil {
		return ""
	}
	return "setup can run before you ask for a session: put `ahead = true` under [setup] in " + api.ConfigPath
}
