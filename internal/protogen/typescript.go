package main

import (
	"fmt"
	"strings"
)

var typeScript = dialect{integer: "number", dictionary: "Record<string, %s>", nothing: "Record<string, never>"}

func (p *protocol) typeScript() string {
	var b strings.Builder
	fmt.Fprintf(&b, "// %s\n", notice)
	for _, d := range p.types {
		fmt.Fprintf(&b, "\n%s", jsDoc("", d.doc))
		if len(d.values) > 0 {
			fmt.Fprintf(&b, "export type %s =", d.name)
			for _, v := range d.values {
				fmt.Fprintf(&b, "\n%s  | %s", jsDoc("  ", v.doc), v.text)
			}
			b.WriteString(";\n")
			continue
		}
		fmt.Fprintf(&b, "export interface %s%s {\n", d.name, d.parents(" extends ", typeScript))
		for _, m := range d.members {
			fmt.Fprintf(&b, "%s  %s: %s;\n", jsDoc("  ", m.doc), m.label(), typeScript.spell(m.typ))
		}
		b.WriteString("}\n")
	}

	b.WriteString("\n/** Each method, less its \"tyba/\" prefix, as [params, result]. */\nexport interface Methods {\n")
	for _, m := range p.methods {
		fmt.Fprintf(&b, "%s  %s: [%s, %s];\n", jsDoc("  ", m.doc), m.name, typeScript.spell(m.params), typeScript.spell(m.result))
	}
	b.WriteString("}\n\n/** Each notification's params, likewise. */\nexport interface Notifications {\n")
	for _, m := range p.notifications {
		fmt.Fprintf(&b, "%s  %s: %s;\n", jsDoc("  ", m.doc), m.name, typeScript.spell(m.params))
	}
	b.WriteString("}\n")
	return b.String()
}

func jsDoc(indent, doc string) string {
	if doc == "" {
		return ""
	}
	return indent + "/** " + strings.ReplaceAll(doc, "*/", `*\/`) + " */\n"
}
