package proposal

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"tyba-sidecar/internal/core/text"
)

// This file reads the setup files of other tools.

// A tool is another product that sets up worktrees.
type tool struct {
	name, file string
	read       func(d *draft, document *document) imported
	// variables are those that it gives its scripts, each with a shell word for the value.
	variables [][2]string
}

// imported is a tool's scripts, each as a list of commands.
type imported struct {
	setup, teardown, run []string
	style                style
	exports              []string
}

// style is how a tool runs a list of commands.
type style int

const (
	oneScript style = iota // There is one command, a whole script, which handles its own failures.
	oneShell               // They share a shell, and the first failure ends it.
	ownShells              // Each has a shell of its own, and the first failure ends the list.
)

func (d *draft) tools() []tool {
	conductor := [][2]string{
		{"CONDUCTOR_ROOT_PATH", `"$REPO_DIR"`}, {"CONDUCTOR_WORKSPACE_PATH", `"$WORKTREE_DIR"`},
		{"CONDUCTOR_WORKSPACE_NAME", `"$TYBA_SESSION"`}, {"CONDUCTOR_WORKSPACE_ID", `"$TYBA_SESSION_ID"`},
		{"CONDUCTOR_PORT", `"$TYBA_PORT"`}, {"CONDUCTOR_DEFAULT_BRANCH", text.Quote(d.DefaultBranch)},
		{"CONDUCTOR_IS_LOCAL", "1"},
	}
	return []tool{
		{"Conductor", ".conductor/settings.toml", readConductor, conductor},
		{"Conductor", "conductor.json", readConductor, conductor},
		{"Superset", ".superset/config.json", readSuperset, [][2]string{
			{"SUPERSET_ROOT_PATH", `"$REPO_DIR"`}, {"SUPERSET_WORKSPACE_PATH", `"$WORKTREE_DIR"`},
			{"SUPERSET_WORKSPACE_NAME", `"$TYBA_SESSION"`},
		}},
		{"worktrunk", ".config/wt.toml", readWorktrunk, nil},
		{"Cursor", ".cursor/worktrees.json", readCursor, [][2]string{{"ROOT_WORKTREE_PATH", `"$REPO_DIR"`}}},
		{"Codex", ".codex/environments/environment.toml", readCodex, [][2]string{
			{"CODEX_SOURCE_TREE_PATH", `"$REPO_DIR"`}, {"CODEX_WORKTREE_PATH", `"$WORKTREE_DIR"`},
		}},
	}
}

// document is a tool's file. Readers take values out of it, so that what is left
// at the end is what was not carried over.
type document struct {
	values map[string]any
	source string
	err    error
}

// inFileOrder compares the keys of a TOML table by where they first begin a line.
func (doc *document) inFileOrder(a, b string) int {
	return cmp.Or(strings.Index(doc.source, "\n"+a+" ")-strings.Index(doc.source, "\n"+b+" "), strings.Compare(a, b))
}

// take removes and returns the value at a dotted key.
func (doc *document) take(key string) any {
	table, names := doc.values, strings.Split(key, ".")
	for _, name := range names[:len(names)-1] {
		table, _ = table[name].(map[string]any)
	}
	value := table[names[len(names)-1]]
	delete(table, names[len(names)-1])
	return value
}

// commands takes a command or a list of them.
func (doc *document) commands(key string) []string { return doc.asCommands(key, doc.take(key)) }

func (doc *document) asCommands(key string, value any) []string {
	commands, ok := commandList(value)
	if !ok && doc.err == nil {
		doc.err = fmt.Errorf("%s is neither a command nor a list of commands", key)
	}
	return commands
}

// ignore takes the keys that have nothing to do with a worktree's scripts.
func (doc *document) ignore(keys ...string) {
	for _, key := range keys {
		doc.take(key)
	}
}

// leftOver lists the dotted keys beneath a table that still have a value.
func leftOver(prefix string, table map[string]any) (keys []string) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if inner, ok := table[name].(map[string]any); ok {
			keys = append(keys, leftOver(prefix+name+".", inner)...)
		} else if commands, ok := commandList(table[name]); !ok || len(commands) > 0 {
			keys = append(keys, prefix+name)
		}
	}
	return keys
}

func commandList(value any) (commands []string, ok bool) {
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value}
	}
	for _, item := range items {
		command, ok := item.(string)
		if !ok {
			return nil, false
		}
		if command = strings.TrimSpace(strings.ReplaceAll(command, "\r\n", "\n")); command != "" {
			commands = append(commands, command)
		}
	}
	return commands, true
}

func readConductor(_ *draft, doc *document) imported {
	doc.ignore("scripts.run_mode", "runScriptMode", "scripts.auto_run_after_setup", "enterpriseDataPrivacy", "prompts", "git")
	found := imported{setup: doc.commands("scripts.setup"), teardown: doc.commands("scripts.archive")}
	run := doc.take("scripts.run")
	if named, ok := run.(map[string]any); ok {
		run = takeDefaultRun(named)
		doc.values["scripts.run"] = named
	}
	found.run = doc.asCommands("scripts.run", run)
	variables, _ := doc.values["environment_variables"].(map[string]any)
	local, _ := variables["local"].(map[string]any)
	for _, table := range []map[string]any{variables, local} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			if value, ok := table[name].(string); ok && syntax.ValidName(name) {
				found.exports = append(found.exports, "export "+name+"="+text.Quote(value))
				delete(table, name)
			}
		}
	}
	return found
}

// takeDefaultRun takes the command of the script that is marked as the default, or else of the first.
func takeDefaultRun(named map[string]any) any {
	names := slices.Sorted(maps.Keys(named))
	if len(names) == 0 {
		return nil
	}
	table := func(name string) map[string]any { inner, _ := named[name].(map[string]any); return inner }
	chosen := names[max(0, slices.IndexFunc(names, func(name string) bool { return table(name)["default"] == true }))]
	for _, name := range names {
		for _, key := range []string{"default", "icon", "available_in", "hide"} {
			delete(table(name), key)
		}
	}
	command := table(chosen)["command"]
	delete(table(chosen), "command")
	return command
}

func readSuperset(_ *draft, doc *document) imported {
	return imported{setup: doc.commands("setup"), teardown: doc.commands("teardown"), run: doc.commands("run"), style: oneShell}
}

func readCursor(d *draft, doc *document) imported {
	doc.ignore("setup-worktree-windows")
	key := "setup-worktree"
	if doc.values["setup-worktree-unix"] != nil {
		doc.ignore(key)
		key = "setup-worktree-unix"
	}
	// A lone string is the path of a script, from the folder of the file.
	if file, ok := doc.values[key].(string); ok {
		for _, script := range []string{path.Join(".cursor", file), path.Clean(file)} {
			if file != "" && d.exists(script) {
				doc.values[key] = d.invocation(script)
				break
			}
		}
	}
	return imported{setup: doc.commands(key), style: ownShells}
}

// invocation runs a script of the project, also one that is not executable.
func (d *draft) invocation(script string) string {
	if info, err := d.Root.Stat(script); err == nil && info.Mode()&0o100 != 0 {
		return text.Quote("./" + script)
	}
	return "bash " + word(script)
}

func readCodex(_ *draft, doc *document) imported {
	doc.ignore("version", "name", "setup.win32", "cleanup.win32")
	found := imported{setup: forEachSystem(doc, "setup"), teardown: forEachSystem(doc, "cleanup")}
	actions, _ := doc.take("actions").([]map[string]any)
	for _, action := range actions {
		name, _ := action["name"].(string)
		if found.run == nil && startsServer(name) {
			found.run = doc.asCommands("actions.command", action["command"])
		} else {
			doc.values["actions."+name] = action["command"]
		}
	}
	return found
}

// forEachSystem takes a Codex script, with those that replace it on one system.
func forEachSystem(doc *document, table string) []string {
	general := doc.commands(table + ".script")
	arm := func(pattern string, commands []string) string {
		return pattern + ")\n" + strings.Join(commands, "\n") + "\n;;\n" // not indented, which would change a here-document
	}
	arms := ""
	for _, system := range []string{"Linux", "Darwin"} {
		if own := doc.commands(table + "." + strings.ToLower(system) + ".script"); len(own) > 0 {
			arms += arm(system, own)
		}
	}
	if arms == "" {
		return general
	} else if len(general) > 0 {
		arms += arm("*", general)
	}
	return []string{"case $(uname) in\n" + arms + "esac"}
}

// startsServer guesses, from its words, whether a name or a command is of something that keeps running.
func startsServer(description string) bool {
	words := strings.FieldsFunc(strings.ToLower(description), func(r rune) bool { return strings.ContainsRune(" \t\n:", r) })
	return slices.Equal(words, []string{"run"}) || slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"dev", "serve", "server", "runserver", "start", "watch"}, word)
	})
}
