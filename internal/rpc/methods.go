package rpc

import (
	"context"

	"go.lsp.dev/protocol"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/automation"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/integrate"
	"tyba-sidecar/internal/core/launch"
	"tyba-sidecar/internal/core/lifecycle"
	"tyba-sidecar/internal/core/overview"
	"tyba-sidecar/internal/core/review"
	"tyba-sidecar/internal/core/run"
	"tyba-sidecar/internal/core/workspace"
)

// method is something that an editor can send.
type method struct {
	pace pace
	handler
}

// pace is how a method is scheduled among the others.
type pace int

const (
	concurrent   pace = iota
	inOrder           // brief, and done before the next message is read, which may rely on it
	openEnded         // waits on something else, so it is cancelled when the editor leaves
	notification      // in order, and unanswered
)

// methods declares each method once. Every tyba/NAME is also the command tyba.NAME.
func methods() map[string]method {
	return map[string]method{
		"tyba/showScript": {concurrent, inRepo(review.Show)},
		"tyba/approve":    {inOrder, inRepo(review.Approve)},
		"tyba/revoke":     {inOrder, inRepo(core.Revoke)},

		"tyba/listChoices":   {concurrent, inRepo(lifecycle.Choices)},
		"tyba/createSession": {concurrent, inRepo(lifecycle.Create)},
		"tyba/getSession":    {concurrent, inRepo(overview.Get)},
		"tyba/listSessions":  {concurrent, request((*server).listSessions)},
		"tyba/trustSession":  {concurrent, inRepo(run.Trust)},
		"tyba/runSetup":      {concurrent, inRepo(run.Setup)},
		"tyba/cancelSetup":   {concurrent, inRepo(run.CancelSetup)},
		"tyba/startAgent":    {concurrent, inRepo(run.Start)},
		"tyba/repair":        {concurrent, inRepo(run.Repair)},
		"tyba/stopSession":   {concurrent, inRepo(run.Stop)},
		"tyba/waitSession":   {openEnded, inRepo(run.Wait)},
		"tyba/readLog":       {concurrent, inRepo(run.Log)},
		"tyba/explainEnv":    {concurrent, inRepo(launch.Explain)},
		"tyba/exec":          {openEnded, inRepo(run.Capture)},

		"tyba/diff":           {concurrent, inRepo(integrate.Diff)},
		"tyba/readBase":       {concurrent, inRepo(integrate.ReadBase)},
		"tyba/merge":          {concurrent, inRepo(integrate.Merge)},
		"tyba/removeSession":  {concurrent, inRepo(lifecycle.Remove)},
		"tyba/restoreSession": {concurrent, inRepo(lifecycle.Restore)},
		"tyba/prune":          {concurrent, inRepo(lifecycle.Prune)},

		"tyba/warm":       {openEnded, inRepo(lifecycle.Warm)},
		"tyba/showRepo":   {concurrent, inRepo(workspace.Settings)},
		"tyba/updateRepo": {inOrder, inRepo(workspace.UpdateSettings)},
		"tyba/relink":     {concurrent, inRepo(core.Relink)},
		"tyba/doctor":     {concurrent, global(core.Doctor)},

		"tyba/addSchedule":    {concurrent, inRepo(automation.AddSchedule)},
		"tyba/listSchedules":  {concurrent, inRepo(automation.Schedules)},
		"tyba/removeSchedule": {concurrent, inRepo(automation.RemoveSchedule)},
		"tyba/runSchedule":    {concurrent, inRepo(automation.RunSchedule)},
		"tyba/runDue":         {concurrent, global(automation.RunDue)},
		"tyba/installTimer":   {concurrent, global(automation.InstallTimer)},
		"tyba/uninstallTimer": {concurrent, global(automation.UninstallTimer)},

		protocol.MethodInitialize:             {inOrder, request((*server).initialize)},
		protocol.MethodShutdown:               {inOrder, request((*server).shutdown)},
		protocol.MethodTextDocumentCodeAction: {concurrent, request((*server).codeActions)},
		protocol.MethodTextDocumentCodeLens:   {concurrent, request((*server).codeLenses)},

		protocol.MethodExit:                               on((*server).exit),
		protocol.MethodCancelRequest:                      on((*server).cancelRequest),
		protocol.MethodTextDocumentDidOpen:                on((*server).didOpen),
		protocol.MethodTextDocumentDidChange:              on((*server).didChange),
		protocol.MethodTextDocumentDidSave:                on((*server).didSave),
		protocol.MethodTextDocumentDidClose:               on((*server).didClose),
		protocol.MethodWorkspaceDidChangeWorkspaceFolders: on((*server).didChangeFolders),
		protocol.MethodWindowWorkDoneProgressCancel:       on((*server).cancelProgress),
	}
}

// listSessions needs no repository when it is asked for all of them.
func (s *server) listSessions(ctx context.Context, p api.ListParams) ([]api.Session, error) {
	sessions, err := inRepo(overview.List)(s, ctx, p)
	if p.All && fault.Is(err, fault.NotRepository) {
		return overview.ListAll(ctx, p)
	}
	return sessions, err
}
