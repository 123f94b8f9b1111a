package workspace

import (
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/network/ledger"
)

// Ledger holds the user's answers for all repositories, and the focus.
func (m *Machine) Ledger() ledger.Book { return ledger.Of(m.Data) }

// Ledger holds the user's answers for the repository.
func (r *Repo) Ledger() ledger.Book { return ledger.Of(r.File()) }

// Ledger holds what the session has asked of the network, the answers for it alone, and its servers.
func (s *Session) Ledger() ledger.Book { return ledger.Of(s.Folder) }

// Answers are the ledgers that count for the session. What the user has allowed
// their own code does not hold for a stranger's.
func (s *Session) Answers() ledger.Answers {
	if !s.Record.Rights().Network {
		return ledger.Answers{s.Ledger()}
	}
	return ledger.Answers{s.Ledger(), s.Repo.Ledger(), s.Machine.Ledger()}
}

// NetworkOpen reports whether the user has opened the session's network, given
// its grants. That never holds for a stranger's code.
func (s *Session) NetworkOpen(grants api.RepoSettings) bool {
	return s.Record.Rights().Network && (s.Settings().Network.Open || grants.OpenNetwork)
}
