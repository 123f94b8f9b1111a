package schedule

import (
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/testenv"
)

func TestLaunchAgentIsWrittenLoadedAndTakenAway(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"launchctl", "crontab"} {
		script := "#!/bin/sh\necho " + name + " $1 >> '" + home + "/calls'\n"
		testenv.Must(t, os.WriteFile(filepath.Join(home, name), []byte(script), 0o700))
	}
	t.Setenv("PATH", home)
	_, err := InstallLaunchAgent(t.Context(), home, []string{"/a <b> & c", "schedule"}, []string{"TZ=UTC"})
	testenv.Must(t, err)

	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	content, err := os.ReadFile(launchAgentFile(home))
	testenv.Must(t, errors.Join(err, xml.Unmarshal(content, &plist)))
	testenv.Equal(t, "the arguments", strings.Join(plist.Arguments, "|"), "/usr/bin/env|TZ=UTC|/a <b> & c|schedule")

	_, err = UninstallLaunchAgent(t.Context(), home)
	testenv.Must(t, err)
	calls, _ := os.ReadFile(home + "/calls")
	testenv.Equal(t, "the calls", string(calls), "crontab -l\nlaunchctl bootstrap\nlaunchctl bootout\ncrontab -l\n")
	testenv.Equal(t, "the file is there", store.Exists(launchAgentFile(home)), false)
}
