package agent

import (
	"fmt"
	"testing"
)

func TestHostsComeFromEveryFileThatTheAgentIsGiven(t *testing.T) {
	r := Request{Home: t.TempDir()}
	write(t, r.Home+"/.claude/settings.json", "\ufeff"+`{"env": {"ANTHROPIC_BASE_URL": "https://provider.example"}}`)
	write(t, r.Home+"/.claude/.config.json", `{"mcpServers": {"docs": {"url": "https://mcp.example"}}}`)
	hosts := named("claude").Hosts(r)
	expect(t, "provider", fmt.Sprint(hosts.Provider), "provider.example")
	expect(t, "MCP servers", fmt.Sprint(hosts.MCP), "mcp.example")
}
