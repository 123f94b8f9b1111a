package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/workspace"
)

// stemOf is the name that a new session gets, if that is free.
func stemOf(p api.CreateParams) string {
	if p.Name == "" && p.PR != 0 {
		return fmt.Sprintf("pr-%d", p.PR)
	}
	return session.Stem(cmp.Or(p.Name, p.NewBranch, p.Branch, nameOfTask(p.Prompt)))
}

// fillers are the words that say least about a task.
var fillers = strings.Fields("a an the please can could would you i we me my our to of in on for and that this it is are so with")

// nameOfTask takes the first few telling words of a task's first line.
func nameOfTask(task string) string {
	const mostWords, mostLetters = 4, 32
	line, _, _ := strings.Cut(strings.TrimSpace(task), "\n")
	var words []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(line), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && r != '\''
	}) {
		if word = strings.ReplaceAll(word, "'", ""); word == "" || slices.Contains(fillers, word) {
			continue
		}
		if len(words) == mostWords || len(words) > 0 && len(strings.Join(words, "-"))+len(word) >= mostLetters {
			break
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// prefixOf is what the user's settings put before a session's name to make its branch's.
func prefixOf(r *workspace.Repo) string {
	settings, _ := r.Machine.Settings() // If they are broken, no session can be opened either.
	return settings.Branch.Prefix
}

// takenNames tells which names have a branch, as a removed session's may. It
// ignores case, as the file systems of macOS do.
func takenNames(ctx context.Context, r *workspace.Repo, needsBranch bool) (func(string) bool, error) {
	if !needsBranch {
		return func(string) bool { return false }, nil
	}
	prefix := git.Heads + prefixOf(r)
	top, _, _ := strings.Cut(prefixOf(r), "/")
	refs, err := r.Git.Common().Refs(ctx, git.Heads+top, git.Heads+top+"*", git.Heads+top+"*/**")
	taken := map[string]bool{}
	for ref := range refs {
		if strings.HasPrefix(prefix, ref+"/") {
			name := strings.TrimPrefix(ref, git.Heads)
			return nil, fault.New(fault.Failed, "a branch named %s keeps git from making the branch %sNAME", name, prefixOf(r)).
				WithHint("rename it, as with git branch -m %s %[1]s-main, or set another branch.prefix", name)
		}
		if rest, ok := strings.CutPrefix(ref, prefix); ok {
			name, _, _ := strings.Cut(rest, "/")
			taken[strings.ToLower(name)] = true
		}
	}
	return func(name string) bool { return taken[strings.ToLower(name)] }, err
}

// checkNewBranch refuses a name that git would, before anything is made.
func checkNewBranch(ctx context.Context, r *workspace.Repo, name string) error {
	if !git.IsBranchName(name) {
		return fault.New(fault.Invalid, "git allows no branch named %.200q", name).
			WithHint("leave out spaces, a leading dash, two dots in a row and any of ~ ^ : ? * [")
	}
	top, _, _ := strings.Cut(name, "/")
	refs, err := r.Git.Common().Refs(ctx, git.Heads+top)
	for ref := range refs {
		switch other := strings.TrimPrefix(ref, git.Heads); {
		case other == name:
			return fault.New(fault.Failed, "a branch named %q already exists", name).
				WithHint("choose another name, or start the session on that branch as it is")
		case store.Within(other, name) || store.Within(name, other):
			return fault.New(fault.Failed, "the branch %q keeps git from making the branch %q", other, name).WithHint("choose another name")
		}
	}
	return err
}
