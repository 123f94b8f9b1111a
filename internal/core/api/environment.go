package api

// EnvParams asks for the environment that an agent would get.
type EnvParams struct {
	SessionParams
	Agent string `json:"agent,omitzero"`
}

// Environment explains a launch's variables without their values.
type Environment struct {
	Agent     string     `json:"agent"`
	Variables []Variable `json:"variables"`
	Notices   []string   `json:"notices"`
}

// Variable is a name and the layer that it comes from.
type Variable struct {
	Name     string `json:"name"`
	Origin   string `json:"origin"`            // baseline, managed, login, allow, credentials, project, tools or .env
	Withheld string `json:"withheld,omitzero"` // why it is not passed on from that layer
}
