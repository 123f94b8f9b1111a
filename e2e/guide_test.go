package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"tyba-sidecar/internal/core/text"
	"tyba-sidecar/internal/testenv"
)

func TestTheGuidesCommandsLeadToAMergedPullRequest(t *testing.T) {
	page, err := os.ReadFile("../docs/guide.md")
	testenv.Must(t, err)
	agent, err := os.ReadFile("testdata/reporting-agent.sh")
	testenv.Must(t, err)
	withForges(t, func(t *testing.T, u *testenv.User, forge *mockForge) {
		testenv.Must(t, os.Chmod(u.Write("../bin/agent", string(agent)), 0o700))
		u.Write("../.profile", "PATH="+text.Quote(u.Sh("echo $PATH"))+"\n")
		u.Write("../.config/tyba-sidecar/config.toml",
			`agents.mine = { interactive = ["agent", "{prompt}"], headless = ["agent", "--print"] }`+"\nagent.default = 'mine'\n")
		u.Write("../.npmrc", "offline=true\naudit=false\nupdate-notifier=false\n")
		u.Write("package.json", `{"name": "app", "scripts": {"dev": "sleep 600"}}`)
		u.Write("package-lock.json", `{"name": "app", "lockfileVersion": 3, "packages": {"": {"name": "app"}}}`)
		u.Commit()

		said := map[string]string{}
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
			for line := range strings.Lines(string(block[1])) {
				command := strings.TrimSpace(strings.TrimPrefix(line, "tyba-sidecar "))
				switch command {
				case "approve": // It would ask at a terminal.
					u.Approve()
					continue
				case "list --status":
					forge.change(func() { forge.pull.mergedAt = forge.head() })
				}
				said[command] = u.Sh(line)
			}
		}
		testenv.Contains(t, said["diff fix-pager"], "+prompt: The pager skips")
		testenv.Contains(t, said["diff fix-pager --turn 2"], "+prompt: Rewrite the pager")
		testenv.Contains(t, said["list --status"], "merged")
		testenv.Equal(t, "what the forge has", u.Sh(`git -C "$1" show tyba/fix-pager:heard`, forge.bare),
			"prompt: The pager skips the last page. Fix it.")
	})
}
