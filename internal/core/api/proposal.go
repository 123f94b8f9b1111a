package api

// InitParams asks for a proposal of the .tyba/ files.
type InitParams struct {
	InRepo
	Write bool `json:"write,omitzero"` // save the files in the checkout, where they still need approval
}

// Proposal is the .tyba/ files that suit a repository.
type Proposal struct {
	Repo    string         `json:"repo"`
	Sources []string       `json:"sources"` // the repository's files that it was made from
	Files   []ProposedFile `json:"files"`   // empty if nothing was recognised
	Notices []string       `json:"notices"`
	Next    []Offer        `json:"next,omitzero"`
}

// ProposedFile is one file of a proposal.
type ProposedFile struct {
	Path    string        `json:"path"`
	Content string        `json:"content"`
	Display string        `json:"display"` // Content with hidden characters spelled out: show this
	State   ProposalState `json:"state"`
}

// ProposalState says what has become of a proposed file.
type ProposalState string

// A file that exists is never replaced.
const (
	ProposalOffered ProposalState = "proposed"
	ProposalWritten ProposalState = "written"
	ProposalExists  ProposalState = "exists"
)
