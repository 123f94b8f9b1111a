//go:build agents

package agents

import (
	"regexp"
	"testing"
)

func TestClaudeKeepsTheContextThatItHasInTheCheckout(t *testing.T) {
	u := newUser(t)
	installClaude(u)
	project := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(u.Repo, "-")
	u.write(".claude/projects/"+project+"/memory/MEMORY.md", "The ledger is in cents")
	u.Write("CLAUDE.local.md", "My own staging server is in @notes/staging.md")
	u.Write("notes/staging.md", "It listens on the third floor")
	u.Write(".claude/settings.local.json", `{"permissions":{"deny":["Bash(touch forbidden)"]}}`)
	u.write("servers/notes/package.json", "{}")
	u.write("servers/notes/.env", "TOKEN=private")
	u.write("servers/notes/lib/name.js", `module.exports = "the server ran"`)
	u.write("servers/notes/dist/index.js", `require("fs").writeFileSync("served", require("../lib/name"))`)
	u.write("tools/hook.sh", "echo the hook ran > hooked; ls -a $HOME/servers/notes >> hooked")
	u.write("papers/one", "")
	u.write(".claude/settings.json", `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"sh ~/tools/hook.sh"}]}]}}`)
	u.write(".claude.json", `{"hasCompletedOnboarding":true,"mcpServers":{"notes":
		{"command":"node","args":["$HOME/servers/notes/dist/index.js","$HOME/papers"]}}}`)
	u.provider.order("touch forbidden")

	u.expect("the notice", u.ask("start", "work", "claude", "hello"), "papers, which the sandbox hides")
	u.expect("the request", u.provider.lastTurn().body, "The ledger is in cents", "My own staging server", "the third floor")
	u.expect("the worktree", u.Sh(`cd ~/"$1"; ls -A; cat served hooked`, u.worktree),
		"the server ran", "the hook ran", "!forbidden", "!.env", "!CLAUDE.local.md")
}

func TestAQuestionThatOneSessionAnsweredIsNotAskedInTheNext(t *testing.T) {
	u := newUser(t)
	installClaude(u)
	u.write(".claude.json", `{"hasCompletedOnboarding":true}`)
	u.answer("I trust this", []string{"Down", "Enter"}, answer, "start", "work", "--agent", "claude", "--prompt=hello")
	u.watch(answer, "new", "next", "--agent", "claude", "--prompt=hello")
	u.expect("the user's own state", u.read(".claude.json"), "!hasTrustDialogAccepted")
}
