package replica

import (
	"context"
	"maps"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/vcs/git"
)

const (
	stash   = "refs/stash"
	tags    = "refs/tags/"
	remotes = "refs/remotes/"
)

// readStashes lists the replica's stash, newest first.
func (p *pass) readStashes() {
	if p.in.refs.get(stash) == "" {
		return
	}
	log, _ := p.in.common.read("logs/"+stash, mediumFile) // Without its log, a stash has only its newest entry.
	for _, entry := range slices.Backward(parseReflog(string(log))) {
		p.stashes = append(p.stashes, entry.to)
	}
	if newest := p.in.refs.get(stash); git.IsID(newest) && !slices.Contains(p.stashes, newest) {
		p.stashes = slices.Insert(p.stashes, 0, newest)
	}
}

// joinOtherRefs mirrors the real tags, notes and remotes' branches inward. Those
// that git inside writes stay private, and it keeps its own tags and notes.
func (p *pass) joinOtherRefs(ctx context.Context) error {
	var pushed []git.Update
	for _, ref := range slices.Sorted(maps.Keys(p.in.refs.moved)) {
		if strings.HasPrefix(ref, git.Heads) || p.Stuck[ref] != "" {
			continue
		}
		value, outside := p.in.refs.get(ref), p.out.refs.get(ref)
		if value != outside && p.tracksOwnPush(ctx, ref) {
			pushed = append(pushed, git.Update{Ref: ref, Old: outside, New: value})
			continue
		}
		p.in.refs.agree(ref, value)
		if value == outside || ref == stash {
			value = ""
		}
		p.setPrivate(ref, value)
	}
	if err := p.moveOutside(ctx, pushed); err != nil {
		return err
	}
	for _, update := range pushed {
		p.in.refs.agree(update.Ref, update.New)
		p.setPrivate(update.Ref, "")
	}
	if p.Stuck[stash] == "" {
		p.Stashes = p.stashes
	}
	inward := git.Refs{}
	for ref := range p.out.refs.moved {
		value := p.out.refs.get(ref)
		agents := (p.Private[ref] != "" || p.Stuck[ref] != "") && !strings.HasPrefix(ref, remotes)
		switch {
		case strings.HasPrefix(ref, git.Heads):
		case value == p.in.refs.get(ref):
			p.setPrivate(ref, "")
			p.out.refs.agree(ref, value)
		case agents || !p.sees(ref):
			p.out.refs.agree(ref, value)
		default:
			p.setPrivate(ref, "")
			inward[ref] = value
		}
	}
	return p.writeInside(inward)
}

func (p *pass) setPrivate(ref, value string) {
	set(&p.Private, ref, value)
	p.noteFetched(ref, value != "")
}

// noteFetched remembers a private tag that the last fetch brought, and so is not the agent's work.
func (p *pass) noteFetched(ref string, private bool) {
	name, isTag := strings.CutPrefix(ref, tags)
	switch known := slices.Index(p.Fetched, ref); {
	case known >= 0 && !private:
		p.Fetched = slices.Delete(p.Fetched, known, known+1)
	case known < 0 && private && isTag && strings.Contains(p.fetchHead(), "\ttag '"+name+"' of "):
		p.Fetched = append(p.Fetched, ref)
	}
}

// tracksOwnPush reports whether a ref is what a push of one of the session's
// branches leaves behind. Without it outside, the upstream would seem to be gone.
func (p *pass) tracksOwnPush(ctx context.Context, ref string) bool {
	remote, name, _ := strings.Cut(strings.TrimPrefix(ref, remotes), "/")
	how, owned := p.Owned[git.Heads+name]
	value := p.in.refs.get(ref)
	return owned && !how.Lent && !p.Tree.Untrusted && strings.HasPrefix(ref, remotes) && p.isRemote(remote) &&
		git.IsID(value) && !p.out.refs.hasMoved(ref) && p.out.git.Contains(ctx, p.out.refs.get(git.Heads+name), value)
}
