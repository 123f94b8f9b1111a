package api

// RepoSettings are the user's own commands and grants for one repository.
type RepoSettings struct {
	Repo           string `json:"repo"`
	SetupScript    string `json:"setupScript"`
	TeardownScript string `json:"teardownScript"`
	FullAccess     bool   `json:"fullAccess"` // the two commands run outside the sandbox
	Credentials    bool   `json:"credentials"`
}

// UpdateRepoParams changes the fields that are present. "" clears a command.
type UpdateRepoParams struct {
	InRepo
	SetupScript    *string `json:"setupScript,omitzero"`
	TeardownScript *string `json:"teardownScript,omitzero"`
	FullAccess     *bool   `json:"fullAccess,omitzero"`
	Credentials    *bool   `json:"credentials,omitzero"`
}

// Check is one finding of doctor.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitzero"`
}
