package screen

import (
	"encoding/base64"
	"strings"
)

// statusCommand is the OSC with which a program reports its status.
const statusCommand = 7501

// StatusQuery asks whether a terminal takes status reports. The answer is the same sequence.
const StatusQuery = "\x1b]7501;?\x1b\\"

// Status is a program's report of itself.
type Status struct {
	Part    string // empty for the program as a whole
	State   string // such as idle, working, blocked, done, or clear to take a report back
	Message string
}

// reportStatus reads a list such as state=blocked:app=codex:msg=BASE64.
func (s *Screen) reportStatus(argument string) {
	if argument == "?" {
		s.effects.AsksForStatus = true
		return
	}
	fields := map[string]string{}
	for field := range strings.SplitSeq(argument, ":") {
		key, value, _ := strings.Cut(field, "=")
		fields[key] = value
	}
	message, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(fields["msg"], "=")) // What decodes is shown.
	status := Status{Part: fields["id"], State: fields["state"], Message: string(message)}
	s.effects.Statuses = append(s.effects.Statuses, status)
}
