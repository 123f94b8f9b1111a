package api

// Warm reports the spare worktrees that are ready.
type Warm struct {
	Spares  int      `json:"spares"`
	Ahead   bool     `json:"ahead"` // setup has run in them
	Notices []string `json:"notices"`
	Next    []Offer  `json:"next,omitzero"` // what would let setup run ahead
}
