package agent

import (
	"maps"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/data/store"
)

var claude = builtin{
	name: "claude",
	npm:  "@anthropic-ai/claude-code",
	// Not all of CLAUDE_*: a caller that is itself claude exports its own session there.
	login: []string{
		"ANTHROPIC_*", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_DISABLE_*",
		"AWS_BEARER_TOKEN_BEDROCK", "CLOUD_ML_REGION", "DISABLE_TELEMETRY",
	},
	owned: []string{"ANTHROPIC_*", "CLAUDE_*"},
	redirects: []string{
		"CLAUDE_CONFIG_DIR", claudeStorage, "ANTHROPIC_CONFIG_DIR",
		"ANTHROPIC_BASE_URL", "ANTHROPIC_AWS_BASE_URL", "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
		"ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_GOOGLE_CLOUD_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL",
		"ANTHROPIC_UNIX_SOCKET", "CLAUDE_CODE_API_BASE_URL", "CLAUDE_CODE_CUSTOM_OAUTH_URL",
	},
	folders: func(r Request) []folder { return []folder{claudeFolder(r)} },
	prepare: prepareClaude,
	last:    lastClaude,
	command: commandClaude,
}

// claudeState holds the account, the MCP servers and what the user has seen
// and trusted. It lies in HOME, unless CLAUDE_CONFIG_DIR is set.
const claudeState = ".claude.json"

// claudeStorage moves the login alone. Even when empty, it outranks CLAUDE_CONFIG_DIR.
const claudeStorage = "CLAUDE_SECURESTORAGE_CONFIG_DIR"

func claudeFolder(r Request) folder {
	user := r.userFolder("CLAUDE_CONFIG_DIR", ".claude")
	state := filepath.Join(r.userFolder("CLAUDE_CONFIG_DIR", ""), claudeState)
	if legacy := filepath.Join(user, ".config.json"); store.Exists(legacy) {
		state = legacy
	}
	storage := claudeStorage
	if _, set := r.Login[storage]; !set {
		storage = "CLAUDE_CONFIG_DIR"
	}
	return folder{
		home:   ".claude",
		user:   user,
		copies: []string{"settings*.json", "keybindings.json", "*.md", "*.sh", "*.py", "*.js", "plugins/*.json"},
		edits:  []edit{{claudeState, state, keepOneProject}},
		shares: []string{
			"agents", "commands", "hooks", "output-styles", "plugins/cache", "plugins/marketplaces",
			"rules", "scripts", "skills", "themes",
		},
		login:  ".credentials.json", // on macOS, what claude falls back on without the Keychain
		logins: r.userFolder(storage, ".claude"),
		item:   claudeItem(r.Login[storage]),
	}
}

// keepOneProject is the user's state less their other projects, over the session's.
func keepOneProject(r Request, user, own object) object {
	state := object{}
	maps.Copy(state, own)
	delete(state, "mcpServers") // or one that the user removed would stay
	maps.Copy(state, user)
	delete(state, "githubRepoPaths")
	state["projects"] = thisProject(r, user, own)
	return state
}

func prepareClaude(r Request, plan *Plan) error {
	if !r.Sandboxed {
		return nil
	}
	inside := claudeFolder(r).inside(r)
	plan.Grant.Links = append(plan.Grant.Links, sandbox.Link{
		Path: filepath.Join(r.Home, claudeState), Target: filepath.Join(inside, claudeState),
	})
	plan.Env["IS_SANDBOX"] = "1"          // or root may not bypass permissions
	plan.Env["DISABLE_AUTOUPDATER"] = "1" // its installation is read-only
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", claudeStorage} {
		if r.Login[variable] != "" {
			plan.Env[variable] = inside
		}
	}
	return nil
}

// lastClaude looks beyond the id that was preset, because /clear starts another.
// That id finds a worktree whose path is so long that claude shortens it.
func lastClaude(r Request, dir string) string {
	project := strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			return c
		}
		return '-'
	}, r.Worktree)
	id := func(t transcript) string { return asUUID(strings.TrimSuffix(path.Base(t.name), ".jsonl")) }
	return latest(dir, id, "projects/"+project+"/*.jsonl", "projects/*/"+r.Conversation+".jsonl")
}

func commandClaude(r Request, plan *Plan) {
	if r.Headless {
		plan.add("--print")
	}
	if r.unattended() {
		plan.add("--permission-mode", "bypassPermissions")
	}
	if r.cannotNest() {
		plan.add("--settings", `{"sandbox":{"enabled":false}}`)
	}
	if plan.Resumed {
		plan.add("--resume", plan.Conversation)
	} else {
		plan.Conversation = uuid.NewString()
		plan.add("--session-id", plan.Conversation)
	}
	if !r.Headless && r.Prompt != "" {
		if !strings.Contains(r.Prompt, " ") {
			r.Prompt += " " // even after --, a word such as "update" runs that subcommand
		}
		plan.add("--", r.Prompt)
	}
}
