package proposal

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"tyba-sidecar/internal/core/text"
)

func readWorktrunk(d *draft, doc *document) imported {
	doc.ignore("list", "ci", "forge", "aliases", "commit")
	found := imported{style: ownShells}
	for _, key := range []string{"pre-start", "pre-create", "post-create"} {
		found.setup = append(found.setup, d.hooks(doc, key)...)
	}
	// These run in the background there, so they may be servers, which would keep setup from ending.
	for _, command := range d.hooks(doc, "post-start") {
		if slices.ContainsFunc(calls(command), func(words []string) bool { return startsServer(strings.Join(words, " ")) }) {
			found.run = append(found.run, command)
		} else {
			found.setup = append(found.setup, command)
		}
	}
	if len(found.run) > 1 {
		found.run = []string{"(\n" + strings.Join(found.run, "\n) &\n(\n") + "\n) &\nwait"}
	}
	found.teardown = append(d.hooks(doc, "pre-remove"), d.hooks(doc, "post-remove")...)
	return found
}

// hooks takes a command, a table of them, or a list of either, with the templates filled in.
func (d *draft) hooks(doc *document, key string) (commands []string) {
	var add func(value any)
	add = func(value any) {
		switch value := value.(type) {
		case []map[string]any:
			for _, block := range value {
				add(block)
			}
		case []any:
			for _, item := range value {
				add(item)
			}
		case map[string]any:
			for _, name := range slices.SortedFunc(maps.Keys(value), doc.inFileOrder) {
				add(value[name])
			}
		default:
			for _, command := range doc.asCommands(key, value) {
				commands = append(commands, d.translateHook(command))
			}
		}
	}
	add(doc.take(key))
	return commands
}

func (d *draft) translateHook(hook string) string {
	if strings.HasPrefix(hook, "wt step copy-ignored") && len(calls(hook)) == 1 {
		if d.exists(".worktreeinclude") {
			return comment("The files of .worktreeinclude are copied before this script runs.")
		}
		mark := d.leaveOut(hook, "a .worktreeinclude file can name the ignored files to copy")
		return strings.TrimSpace(mark + "\n" + d.copyEnvFiles())
	}
	command, err := d.fillTemplates(hook)
	switch {
	case err != nil:
		return d.leaveOut(hook, err.Error())
	case runsAny(command, "wt"):
		return d.leaveOut(hook, "it calls worktrunk itself")
	}
	return command
}

// templateValue is the shell expansion that stands for a template, or nothing.
func (d *draft) templateValue(template string) string {
	steps := strings.Split(strings.Join(strings.Fields(template), ""), "|")
	isOwn := strings.Contains(steps[0], "branch") && steps[0] != "default_branch" || steps[0] == "worktree_name"
	switch filters := strings.Join(steps[1:], "|"); {
	case isOwn && strings.HasSuffix(filters, "hash_port"):
		return d.portFor(strings.Join(steps, "|"))
	case steps[0] == "branch" && (filters == "sanitize" || filters == "sanitize_hash"):
		return "${TYBA_SESSION}"
	case steps[0] == "branch" && filters == "sanitize_db":
		return "${TYBA_SESSION_ID}"
	case filters != "":
		return ""
	case steps[0] == "default_branch" && text.Quote(d.DefaultBranch) == d.DefaultBranch:
		return d.DefaultBranch
	}
	return map[string]string{
		"branch": "${TYBA_BRANCH}", "worktree_name": "${TYBA_SESSION}",
		"worktree_path": "${WORKTREE_DIR}", "worktree": "${WORKTREE_DIR}", "cwd": "${WORKTREE_DIR}",
		"repo_path": "${REPO_DIR}", "repo_root": "${REPO_DIR}", "primary_worktree_path": "${REPO_DIR}",
		"main_worktree_path": "${REPO_DIR}", "base_worktree_path": "${REPO_DIR}", "repo": "${REPO_DIR##*/}",
		"commit": "$(git rev-parse HEAD)", "short_commit": "$(git rev-parse --short HEAD)",
	}[steps[0]]
}

// portFor gives each different hash_port template one of the session's ten ports.
func (d *draft) portFor(template string) string {
	d.ports = appendNew(d.ports, template)
	switch n := slices.Index(d.ports, template); {
	case n == 0:
		return "${TYBA_PORT}"
	case n < 10:
		return fmt.Sprintf("$((TYBA_PORT + %d))", n)
	}
	return ""
}

// fillTemplates replaces each {{ template }} by an expansion, quoted as its place requires.
func (d *draft) fillTemplates(hook string) (string, error) {
	if strings.Contains(hook, "{%") {
		return "", fmt.Errorf("its {%% … %%} has no equivalent")
	}
	// Letters stand in for the templates, so that the shell's parser can tell where each one is.
	type template struct {
		start, end int
		value      string
	}
	var templates []template
	masked := hook
	for start := strings.Index(masked, "{{"); start >= 0; start = strings.Index(masked, "{{") {
		inner, _, closed := strings.Cut(masked[start+2:], "}}")
		found := template{start, start + len(inner) + 4, d.templateValue(inner)}
		if !closed || found.value == "" || len(templates) >= 200 {
			return "", fmt.Errorf("{{%.80s}} has no equivalent", inner)
		}
		templates = append(templates, found)
		masked = masked[:start] + strings.Repeat("x", found.end-start) + masked[found.end:]
	}
	file, err := parse(masked)
	if err != nil {
		return "", fmt.Errorf("it is not valid shell: %w", err)
	}
	for _, found := range slices.Backward(templates) {
		quote, ok := quoteAt(file, found.start)
		if !ok {
			return "", fmt.Errorf("%s stands where the shell expands nothing", hook[found.start:found.end])
		}
		before, after := quote, []rune(quote)
		slices.Reverse(after)
		hook = hook[:found.start] + before + found.value + string(after) + hook[found.end:]
	}
	return hook, nil
}

// quoteAt returns the quotes that must come before an expansion at an offset, for it to be one word.
func quoteAt(file *syntax.File, offset int) (quote string, ok bool) {
	within := func(node syntax.Node) bool {
		return int(node.Pos().Offset()) <= offset && offset < int(node.End().Offset())
	}
	quote = `"`
	for node := range syntax.Preorder(file) { // The innermost comes last, and decides.
		switch node := node.(type) {
		case *syntax.Redirect:
			if node.Hdoc != nil && within(node.Hdoc) {
				if delimiter := node.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
					return "", false
				}
				quote = ""
			}
		case *syntax.DblQuoted, *syntax.ArithmExp:
			if within(node) {
				quote = ""
			}
		case *syntax.CmdSubst:
			if within(node) {
				quote = `"`
			}
		case *syntax.SglQuoted:
			if within(node) {
				return `'"`, !node.Dollar
			}
		}
	}
	return quote, true
}
