package spare

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"
)

// This file reads scripts for what they take from the checkout and the worktree.
// It ignores the order of their steps and their conditions, so it may find more
// than a run uses. What it cannot follow counts as the whole checkout.

// Script is the text of a program that setup runs.
type Script struct {
	Name, Text string
	Shell      bool // Any other is only searched for names.
}

// Reading is what scripts refer to.
type Reading struct {
	Checkout []string // globs, from the checkout
	Worktree []string // globs, from the worktree or from a folder of it
	// Opaque names a script that uses the checkout in a way that cannot be followed.
	Opaque string
	// Unknown names a variable that is used with no default, and has no value until a claim.
	Unknown string
}

// wholeCheckout is the glob for what cannot be followed.
const wholeCheckout = "."

// Two bytes that no script holds stand for parts of a word's value.
const (
	theCheckout = "\x00"
	anything    = "\x01"
)

var unknownEarly = []string{"TYBA_SESSION", "TYBA_BRANCH"}

// otherWays are the texts by which a script can find the checkout without a variable.
var otherWays = []string{"git-common-dir", "worktree list", "commondir"}

type reader struct {
	Reading
	checkout string
	assigned map[string][]*syntax.Word // A nil word is a value that cannot be known.
	values   map[string][]string
	// passing are the words whose value only goes on to another word, or is not used as a path.
	passing map[*syntax.Word]bool
}

// ReadScripts reads scripts together, since one may set a variable for another.
func ReadScripts(checkout string, scripts []Script) Reading {
	r := &reader{
		checkout: checkout, assigned: map[string][]*syntax.Word{}, passing: map[*syntax.Word]bool{},
		values: map[string][]string{"REPO_DIR": {theCheckout}},
	}
	parsed := make([]*syntax.File, len(scripts))
	for i, script := range scripts {
		if parsed[i] = parse(script); parsed[i] != nil {
			r.collect(parsed[i])
		}
	}
	leads := r.leadsToCheckout()
	for i, script := range scripts {
		if parsed[i] != nil {
			r.readShell(script.Name, parsed[i], leads)
		} else {
			r.searchText(script.Name, script.Text, leads)
			r.searchText(script.Name, script.Text, []string{checkout})
		}
	}
	slices.Sort(r.Checkout)
	slices.Sort(r.Worktree)
	r.Checkout, r.Worktree = slices.Compact(r.Checkout), slices.Compact(r.Worktree)
	return r.Reading
}

func parse(script Script) *syntax.File {
	if !script.Shell || strings.ContainsAny(script.Text, theCheckout+anything) {
		return nil
	}
	for _, dialect := range []syntax.LangVariant{syntax.LangBash, syntax.LangZsh} {
		if file, err := syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(script.Text), ""); err == nil {
			return file
		}
	}
	return nil
}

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
	return plain && (param.Exp == nil || hasDefault(param) || param.Exp.Op == syntax.ErrorUnset || param.Exp.Op == syntax.ErrorUnsetOrNull)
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

func (r *reader) readShell(name string, file *syntax.File, leads []string) {
	folders := map[*syntax.Word]bool{} // the arguments of cd
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.ParamExp:
			if node.Param != nil && slices.Contains(unknownEarly, node.Param.Value) && !hasDefault(node) {
				r.Unknown = node.Param.Value
			} else if node.Excl && node.Index == nil {
				r.cannotFollow(name) // Any variable may be meant.
			}
		case *syntax.CallExpr:
			r.readCall(name, node, leads, folders)
		case *syntax.Redirect:
			if node.Hdoc != nil { // It may be a program for another interpreter.
				r.searchText(name, literalText(node.Hdoc), leads)
			}
		case *syntax.Word:
			for _, value := range r.expand(node) {
				r.use(name, value, r.passing[node], folders[node])
			}
		}
	}
}

func (r *reader) readCall(name string, call *syntax.CallExpr, leads []string, folders map[*syntax.Word]bool) {
	if len(call.Args) == 0 {
		return
	}
	for _, assign := range call.Assigns {
		r.passing[assign.Value] = false // The program gets it.
	}
	var line []string
	for _, arg := range call.Args {
		line = append(line, literalText(arg))
		folders[arg] = line[0] == "cd" || line[0] == "pushd"
	}
	// An argument may be a program for another interpreter. A message is none.
	if line[0] != "echo" && line[0] != ":" {
		r.searchText(name, strings.Join(line, " "), leads)
	}
}

// literalText is a word without its expansions.
func literalText(word *syntax.Word) string {
	var text strings.Builder
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			text.WriteString(node.Value)
		case *syntax.SglQuoted:
			text.WriteString(node.Value)
		case *syntax.ParamExp, *syntax.CmdSubst:
			text.WriteString(" ")
			return false
		}
		return true
	})
	return text.String()
}

// searchText looks for whole words in what cannot be parsed.
func (r *reader) searchText(name, text string, leads []string) {
	holds := func(word string) bool {
		return strings.Contains(text, word) && regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(word)+`($|\W)`).MatchString(text)
	}
	if slices.ContainsFunc(leads, holds) {
		r.cannotFollow(name)
	}
	if i := slices.IndexFunc(unknownEarly, holds); i >= 0 {
		r.Unknown = unknownEarly[i]
	}
}

func (r *reader) cannotFollow(name string) {
	r.Checkout, r.Opaque = append(r.Checkout, wholeCheckout), name
}

// use notes the files that one value of a word may name.
func (r *reader) use(name, value string, passing, isFolder bool) {
	pieces := strings.Split(value, theCheckout)
	if own := globOf(value); len(pieces) == 1 && !isFolder && own != wholeCheckout && fs.ValidPath(own) {
		r.Worktree = append(r.Worktree, own)
	}
	for _, rest := range pieces[1:] {
		// In a command for another shell, the path ends before the word does.
		end := strings.IndexAny(rest+" ", " \t\n;|&)<>'\":")
		for _, glob := range []string{globOf(rest), globOf(rest[:end])} {
			switch {
			case rest == "" && passing:
			case glob == wholeCheckout || isFolder:
				r.cannotFollow(name)
			default:
				r.Checkout = append(r.Checkout, glob)
			}
		}
	}
}

// globOf is the narrowest glob that covers a value: the folder before the first part that is not known.
func globOf(value string) string {
	if known, _, found := strings.Cut(value, anything); found {
		value, _ = path.Split(known)
	}
	glob := path.Clean("./" + value)
	if !doublestar.ValidatePattern(glob) {
		return wholeCheckout
	}
	return glob
}
