package watch

import (
	"fmt"
	"path/filepath"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/input/consent"
	"tyba-sidecar/internal/core/review"
	"tyba-sidecar/internal/core/vcs/git"
	"tyba-sidecar/internal/core/workspace"
)

// consentWatch follows the review of a checkout, or of one session.
type consentWatch struct {
	repo    git.Repository
	top     string
	session string
	last    string

	hadFolder bool // at the last look
}

func (c *consentWatch) folder() string { return filepath.Join(c.top, consent.Folder) }

// look reports a change, and returns false once its session is gone.
func (c *consentWatch) look(w *Watcher, report bool) bool {
	// A checkout of another branch can delete the folder, and its watch with it.
	// A file may have been written before the new watch began, so read after.
	c.hadFolder = store.Exists(c.folder())
	w.watch(c.top)
	w.watch(c.folder())
	m, err := workspace.Locate(w.ctx)
	if err != nil {
		return true
	}
	r := m.Repo(c.repo)
	source, err := review.Read(w.ctx, r, api.ReviewParams{Session: c.session})
	if err != nil {
		return c.session == ""
	}
	now := ""
	for _, file := range source.Files {
		shown := r.Approvals.Review(file)
		now += fmt.Sprintln(shown.Path, shown.SHA256, shown.Problem, shown.State, shown.FullAccess)
	}
	if now != c.last && report {
		changed := source.Show(w.ctx)
		w.emit(api.Event{Consent: &changed})
	}
	c.last = now
	return true
}
