package main

import (
	"fmt"
	"strings"
)

var luaCATS = dialect{prefix: "tyba.", integer: "integer", dictionary: "table<string, %s>", nothing: "table"}

func (p *protocol) lua() string {
	var b strings.Builder
	fmt.Fprintf(&b, "---@meta\n-- %s\n", notice)
	for _, d := range p.types {
		b.WriteString(after("\n--- ", d.doc))
		if len(d.values) > 0 {
			fmt.Fprintf(&b, "\n---@alias tyba.%s\n", d.name)
		} else {
			fmt.Fprintf(&b, "\n---@class tyba.%s%s\n", d.name, d.parents(": ", luaCATS))
		}
		for _, v := range d.values {
			fmt.Fprintf(&b, "---| %s%s\n", v.text, after(" # ", v.doc))
		}
		for _, m := range d.members {
			fmt.Fprintf(&b, "---@field %s %s%s\n", m.label(), luaCATS.spell(m.typ), after(" # ", m.doc))
		}
	}
	writeNames(&b, "Method", p.methods)
	writeNames(&b, "Notification", p.notifications)
	return b.String()
}

func writeNames(b *strings.Builder, alias string, messages []message) {
	fmt.Fprintf(b, "\n---@alias tyba.%s\n", alias)
	for _, m := range messages {
		fmt.Fprintf(b, "---| %q%s\n", m.name, after(" # ", m.doc))
	}
}
