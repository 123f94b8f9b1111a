package spare

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"

	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/input/consent"
)

// This file reads scripts for what they take from the checkout and the worktree.
// It ignores the order of their steps and their conditions, so it may find more
// than a run uses. What it cannot follow counts as the whole checkout.

// Script is the text of a program that setup runs.
type Script struct {
	Name, Text string
	Shell      bool // Any other is only searched for names.
	// root, if it is set, holds the text under Name. A build opens too many files to keep them all in memory.
	root *os.Root
}

func (s Script) text() string {
	if s.root == nil {
		return s.Text
	}
	content, _ := store.ReadRegular(s.root.OpenFile, s.Name, consent.MaxSize) // It could be read a moment ago.
	return string(content)
}

// Reading is what scripts refer to.
type Reading struct {
	Checkout []string // globs, from the checkout
	Worktree []string // globs, from the worktree or from a folder of it
	// Opaque names a script that uses the checkout in a way that cannot be followed.
	Opaque string
	// Unknown is what a script uses although it has no value until a claim: a variable
	// with no default, or a way of asking git for the branch.
	Unknown string
	// AsksGit is set if a script may ask git about the commit, so that no other will do.
	AsksGit bool
	// Programs are the names that are looked up on PATH.
	Programs []string
}

// wholeCheckout is the glob for what cannot be followed.
const wholeCheckout = "."

// Two bytes that no script holds stand for parts of a word's value.
const (
	theCheckout = "\x00"
	anything    = "\x01"
)

var unknownEarly = []string{"TYBA_SESSION", "TYBA_BRANCH"}

var (
	asksForBranch = []string{"branch --show-current", "--abbrev-ref HEAD", "symbolic-ref --short HEAD", "symbolic-ref HEAD"}
	asksForCommit = []string{
		"HEAD", "git describe", "git log", "git show", "git rev-list", "git ls-files", "git grep", "git archive", "git diff",
	}
)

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
			r.searchText(script.Name, script.text(), append(slices.Clip(leads), checkout))
		}
	}
	for _, list := range []*[]string{&r.Checkout, &r.Worktree, &r.Programs} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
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

func (r *reader) readShell(name string, file *syntax.File, leads []string) {
	folders := map[*syntax.Word]bool{} // the arguments of cd
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.ParamExp:
			if node.Param != nil && slices.Contains(unknownEarly, node.Param.Value) && !hasDefault(node) {
				r.Unknown = "$" + node.Param.Value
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
	if program := call.Args[0].Lit(); program != "" && !strings.Contains(program, "/") {
		r.Programs = append(r.Programs, program)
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
		r.Unknown = "$" + unknownEarly[i]
	}
	if !holds("git") {
		return
	}
	if slices.ContainsFunc(asksForBranch, holds) {
		r.Unknown = "the name of the branch"
	}
	r.AsksGit = r.AsksGit || slices.ContainsFunc(asksForCommit, holds)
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
