package watch

import (
	"os/exec"
	"path/filepath"
	"testing"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/workspace"
	"tyba-sidecar/internal/testenv"
)

func TestAFolderThatNoEventAnnouncedIsFound(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", "")
	checkout := t.TempDir()
	testenv.Must(t, exec.Command("git", "init", checkout).Run())
	r, err := workspace.Open(t.Context(), checkout)
	testenv.Must(t, err)
	var events []api.Event
	// With polling set and no goroutine, it hears of nothing by itself.
	w := &Watcher{ctx: t.Context(), polling: true, consents: map[string]*consentWatch{}}
	w.emit = func(event api.Event) { events = append(events, event) }
	w.addConsent(r, r.Checkout(), "")
	testenv.Must(t, store.WriteFile(filepath.Join(checkout, api.SetupPath), []byte("true\n")))
	w.lookForNewFolders()
	if len(events) != 1 || len(events[0].Consent.Files) != 1 {
		t.Fatalf("got %+v, want one review of the new script", events)
	}
}
