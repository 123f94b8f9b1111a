package session

// Rights are what the product gives to the code in a session. Every decision
// about an unconfirmed pull request reads one of these.
type Rights struct {
	Setup    bool // scripts, the user's own commands and the copying of included files run for it
	Config   bool // its .tyba/config.toml counts, once approved
	Checkout bool // it sees the checkout, and git's configuration, where tokens can be
	History  bool // it reads all of git's objects and refs, and not only its own history
	Filters  bool // the user's content filters run on its files, so it may also take a spare
	Sharing  bool // it shares caches, and what the user has trusted, with the other sessions
	Grants   bool // the repository's grants, such as credentials, apply to it
	Network  bool // it reaches more than its agent's provider
}

// Rights gives a stranger's code nothing until the user has confirmed it.
func (r Record) Rights() Rights {
	if r.Untrusted {
		return Rights{}
	}
	return Rights{
		Setup: true, Config: true, Checkout: true, History: true,
		Filters: true, Sharing: true, Grants: true, Network: true,
	}
}
