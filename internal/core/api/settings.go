package api

// RepoSettings are the user's own commands and grants for one repository.
type RepoSettings struct {
	Repo           string   `json:"repo"`
	SetupScript    string   `json:"setupScript"`
	TeardownScript string   `json:"teardownScript"`
	FullAccess     bool     `json:"fullAccess"`  // the two commands run outside the sandbox
	Credentials    bool     `json:"credentials"` // sessions use the logins for its remotes and registries, and sign
	Sign           bool     `json:"sign"`        // sessions sign commits with the user's key
	OpenNetwork    bool     `json:"openNetwork"` // sessions reach any host
	Notices        []string `json:"notices,omitzero"`
}

// UpdateRepoParams changes the fields that are present. "" clears a command.
type UpdateRepoParams struct {
	InRepo
	SetupScript    *string `json:"setupScript,omitzero"`
	TeardownScript *string `json:"teardownScript,omitzero"`
	FullAccess     *bool   `json:"fullAccess,omitzero"`
	Credentials    *bool   `json:"credentials,omitzero"`
	Sign           *bool   `json:"sign,omitzero"`
	OpenNetwork    *bool   `json:"openNetwork,omitzero"`
}
