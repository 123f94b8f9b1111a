package spare

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file works out the values that a script's variables and words may have.

// collect notes every value that each variable is given.
func (r *reader) collect(file *syntax.File) {
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Assign:
			r.collectAssignment(node)
		case *syntax.WordIter:
			r.assigned[node.Name.Value] = append(r.assigned[node.Name.Value], node.Items...)
			if !node.InPos.IsValid() {
				r.assigned[node.Name.Value] = append(r.assigned[node.Name.Value], nil)
			}
		case *syntax.ParamExp:
			if node.Exp != nil && node.Param != nil && node.Exp.Word != nil && keepsValue(node) {
				r.passing[node.Exp.Word] = true
				if node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull {
					r.assigned[node.Param.Value] = append(r.assigned[node.Param.Value], node.Exp.Word)
				}
			}
		case *syntax.CallExpr:
			r.collectCall(node)
		case *syntax.UnaryTest:
			if word, ok := node.X.(*syntax.Word); ok {
				r.passing[word] = true
			}
		}
	}
}

func (r *reader) collectAssignment(assign *syntax.Assign) {
	if assign.Name == nil || assign.Naked {
		return
	}
	name := assign.Name.Value
	if assign.Array != nil {
		for _, element := range assign.Array.Elems {
			r.assigned[name] = append(r.assigned[name], element.Value)
		}
		return
	}
	r.assigned[name] = append(r.assigned[name], assign.Value)
	r.passing[assign.Value] = true
	if assign.Append {
		r.assigned[name] = append(r.assigned[name], nil)
	}
}

func (r *reader) collectCall(call *syntax.CallExpr) {
	if len(call.Args) == 0 {
		return
	}
	for _, arg := range call.Args[1:] {
		switch call.Args[0].Lit() {
		case "read", "getopts", "mapfile", "readarray", "printf":
			r.assigned[arg.Lit()] = append(r.assigned[arg.Lit()], nil)
		case "basename", "test", "[", ":":
			r.passing[arg] = true
		}
	}
}

// keepsValue reports whether an expansion gives the variable's value as it is, or else its word.
func keepsValue(param *syntax.ParamExp) bool {
	plain := param.Param != nil && !param.Excl && !param.Length && param.Slice == nil && param.Repl == nil &&
		param.Flags == nil && len(param.Modifiers) == 0
	required := param.Exp != nil && (param.Exp.Op == syntax.ErrorUnset || param.Exp.Op == syntax.ErrorUnsetOrNull)
	return plain && (param.Exp == nil || hasDefault(param) || required)
}

func hasDefault(param *syntax.ParamExp) bool {
	return param.Exp != nil && slices.Contains([]syntax.ParExpOperator{
		syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull,
		syntax.AlternateUnset, syntax.AlternateUnsetOrNull,
	}, param.Exp.Op)
}

// leadsToCheckout lists the texts that give a program the checkout: the names of
// the variables that hold a path in it, and otherWays.
func (r *reader) leadsToCheckout() []string {
	leads := append([]string{"REPO_DIR"}, otherWays...)
	for _, name := range slices.Sorted(maps.Keys(r.assigned)) {
		if slices.Contains(r.valuesOf(name), theCheckout) {
			leads = append(leads, name)
		}
	}
	return leads
}

func (r *reader) valuesOf(name string) []string {
	if values, known := r.values[name]; known {
		return values
	}
	r.values[name] = []string{anything} // This is what a value that refers to itself finds.
	var values []string
	for _, word := range r.assigned[name] {
		values = append(values, r.expand(word)...)
	}
	if len(values) > 0 {
		r.values[name] = bounded(values)
	}
	return r.values[name]
}

// bounded gives up on the detail of a word that has too many values.
func bounded(values []string) []string {
	const most = 256
	slices.Sort(values)
	if values = slices.Compact(values); len(values) <= most {
		return values
	}
	return []string{blurred(values)}
}

// blurred is a value about which nothing is known, except whether it may lead to the checkout.
func blurred(values []string) string {
	if slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, theCheckout) }) {
		return theCheckout + anything
	}
	return anything
}

// expand lists the values that a word may have, as globs.
func (r *reader) expand(word *syntax.Word) []string {
	if word == nil {
		return []string{anything}
	}
	return r.expandParts(word.Parts, false)
}

func (r *reader) expandParts(parts []syntax.WordPart, quoted bool) []string {
	const longest = 4096
	values := []string{""}
	for _, part := range parts {
		var joined []string
		for _, tail := range r.expandPart(part, quoted) {
			for _, head := range values {
				if len(head)+len(tail) > longest {
					joined = append(joined, blurred([]string{head, tail}))
				} else {
					joined = append(joined, head+tail)
				}
			}
		}
		values = bounded(joined)
	}
	return values
}

func (r *reader) expandPart(part syntax.WordPart, quoted bool) []string {
	switch part := part.(type) {
	case *syntax.Lit:
		return []string{r.literal(part.Value, quoted)}
	case *syntax.SglQuoted:
		return []string{r.literal(part.Value, true)}
	case *syntax.DblQuoted:
		return r.expandParts(part.Parts, true)
	case *syntax.ParamExp:
		if part.Param == nil {
			break
		}
		values := slices.Clone(r.valuesOf(part.Param.Value))
		if !keepsValue(part) {
			return []string{blurred(values)}
		} else if hasDefault(part) {
			values = append(values, r.expand(part.Exp.Word)...)
		}
		if !quoted {
			values = append(values, strings.Fields(strings.Join(values, " "))...)
		}
		return values
	}
	return []string{anything}
}

func (r *reader) literal(text string, quoted bool) string {
	text = strings.ReplaceAll(text, r.checkout, theCheckout)
	if !quoted {
		return text
	}
	// Whether these are special depends on where the value is used later.
	return strings.NewReplacer("[", anything, "{", anything, `\`, anything).Replace(text)
}
