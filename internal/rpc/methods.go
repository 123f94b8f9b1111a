package rpc

import (
	"context"

	"go.lsp.dev/protocol"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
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
		"tyba/showScript": {concurrent, inRepo((*core.Repo).Review)},
		"tyba/approve":    {inOrder, inRepo((*core.Repo).Approve)},
		"tyba/revoke":     {inOrder, inRepo((*core.Repo).Revoke)},

		"tyba/listChoices":   {concurrent, inRepo((*core.Repo).Choices)},
		"tyba/createSession": {concurrent, inRepo((*core.Repo).Create)},
		"tyba/getSession":    {concurrent, inRepo((*core.Repo).Get)},
		"tyba/listSessions":  {concurrent, request((*server).listSessions)},
		"tyba/trustSession":  {concurrent, inRepo((*core.Repo).Trust)},
		"tyba/runSetup":      {concurrent, inRepo((*core.Repo).RunSetup)},
		"tyba/cancelSetup":   {concurrent, inRepo((*core.Repo).CancelSetup)},
		"tyba/startAgent":    {concurrent, inRepo((*core.Repo).Start)},
		"tyba/repair":        {concurrent, inRepo((*core.Repo).Repair)},
		"tyba/stopSession":   {concurrent, inRepo((*core.Repo).Stop)},
		"tyba/waitSession":   {openEnded, inRepo((*core.Repo).Wait)},
		"tyba/readLog":       {concurrent, inRepo((*core.Repo).Log)},
		"tyba/explainEnv":    {concurrent, inRepo((*core.Repo).Env)},
		"tyba/exec":          {openEnded, inRepo((*core.Repo).Capture)},

		"tyba/diff":           {concurrent, inRepo((*core.Repo).Diff)},
		"tyba/readBase":       {concurrent, inRepo((*core.Repo).ReadBase)},
		"tyba/merge":          {concurrent, inRepo((*core.Repo).Merge)},
		"tyba/removeSession":  {concurrent, inRepo((*core.Repo).Remove)},
		"tyba/restoreSession": {concurrent, inRepo((*core.Repo).Restore)},
		"tyba/prune":          {concurrent, inRepo((*core.Repo).Prune)},

		"tyba/warm":       {openEnded, inRepo((*core.Repo).Warm)},
		"tyba/showRepo":   {concurrent, inRepo((*core.Repo).Settings)},
		"tyba/updateRepo": {inOrder, inRepo((*core.Repo).UpdateSettings)},
		"tyba/relink":     {concurrent, inRepo((*core.Repo).Relink)},
		"tyba/doctor":     {concurrent, global(core.Doctor)},

		"tyba/addSchedule":    {concurrent, inRepo((*core.Repo).AddSchedule)},
		"tyba/listSchedules":  {concurrent, inRepo((*core.Repo).Schedules)},
		"tyba/removeSchedule": {concurrent, inRepo((*core.Repo).RemoveSchedule)},
		"tyba/runSchedule":    {concurrent, inRepo((*core.Repo).RunSchedule)},
		"tyba/runDue":         {concurrent, global(core.RunDue)},
		"tyba/installTimer":   {concurrent, global(core.InstallTimer)},
		"tyba/uninstallTimer": {concurrent, global(core.UninstallTimer)},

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
	sessions, err := inRepo((*core.Repo).List)(s, ctx, p)
	if p.All && fault.Is(err, fault.NotRepository) {
		return core.ListAll(ctx, p)
	}
	return sessions, err
}
