package session

import "path/filepath"

// Folder is a session's own part of the data folder.
type Folder string

func (f Folder) path(name ...string) string {
	return filepath.Join(append([]string{string(f)}, name...)...)
}

// SetupLock is held while setup or teardown runs.
func (f Folder) SetupLock() string { return f.path("setup.lock") }

// AgentLock is held while an agent runs or waits for setup.
func (f Folder) AgentLock() string { return f.path("agent.lock") }

// Runs holds one locked file for each process that runs something in the session.
func (f Folder) Runs() string { return f.path("runs") }

// Log is the setup log, or that of the last headless run.
func (f Folder) Log(agent bool) string {
	if agent {
		return f.path("logs", "agent.log")
	}
	return f.path("logs", "setup.log")
}

// Socket is where a terminal attaches.
func (f Folder) Socket() string { return f.path("attach.sock") }

// Private is where the sandbox keeps its temporary files.
func (f Folder) Private() string { return f.path("private") }

// AgentState is an agent's private copy of its folder in HOME.
func (f Folder) AgentState(agent string) string { return f.path("agents", Slug(agent)) }

// Credentials holds the sockets that forward granted credentials.
func (f Folder) Credentials() string { return f.path("credentials") }

// Launcher holds what a script's shell reads before the script itself.
func (f Folder) Launcher() string { return f.path("launcher") }
