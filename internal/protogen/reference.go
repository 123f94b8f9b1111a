package main

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// reference is the generated part of the protocol's page.
func (p *protocol) reference() string {
	var b strings.Builder
	b.WriteString("\n## Methods\n")
	for i, m := range p.methods {
		if i == 0 || m.heading != "" {
			b.WriteString(after("\n### ", m.heading) + "\n\n| Method | Params | Result | Does |\n|---|---|---|---|\n")
		}
		writeRow(&b, code(namePrefix+m.name), p.params(m.params), link(m.result), m.doc)
	}

	b.WriteString("\n## Notifications\n\n| Notification | Params | When |\n|---|---|---|\n")
	for _, m := range p.notifications {
		writeRow(&b, code(namePrefix+m.name), link(m.params), m.doc)
	}

	b.WriteString("\n## Types\n")
	for _, d := range p.types {
		fmt.Fprintf(&b, "\n### %s\n\n%s\n\n", d.name, d.doc)
		writeType(&b, d)
	}
	return b.String()
}

func writeType(b *strings.Builder, d *declaration) {
	if len(d.values) > 0 {
		for _, v := range d.values {
			fmt.Fprintf(b, "- %s%s\n", code(v.text), after(": ", v.doc))
		}
		return
	}
	if parents := d.parents("It has the members of ", typeScript); parents != "" {
		b.WriteString(parents + ".\n\n")
	}
	for _, m := range d.members {
		fmt.Fprintf(b, "- %s (%s)%s\n", code(m.label()), link(m.typ), after(": ", m.doc))
	}
}

// params names the members of a method's params, less the repo that nearly all take.
func (p *protocol) params(t types.Type) string {
	i := slices.IndexFunc(p.types, func(d *declaration) bool { return d.name == typeScript.spell(t) })
	if i < 0 {
		return ""
	}
	var labels []string
	for _, m := range p.types[i].allMembers() {
		if m.name != "repo" {
			labels = append(labels, m.label())
		}
	}
	if len(labels) == 0 {
		return ""
	}
	return fmt.Sprintf("[%s](#%s)", code(strings.Join(labels, ", ")), strings.ToLower(p.types[i].name))
}

// link spells a type, and leads to its section if it has one.
func link(t types.Type) string {
	name := typeScript.spell(t)
	if !strings.HasPrefix(luaCATS.spell(t), luaCATS.prefix) {
		return code(name)
	}
	return fmt.Sprintf("[%s](#%s)", code(name), strings.ToLower(strings.TrimRight(name, "[]")))
}

func code(text string) string { return "`" + text + "`" }

func writeRow(b *strings.Builder, cells ...string) {
	for _, cell := range cells {
		b.WriteString("| " + strings.ReplaceAll(strings.TrimSuffix(cell, "."), "|", `\|`) + " ")
	}
	b.WriteString("|\n")
}
