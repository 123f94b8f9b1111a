package session

import (
	"reflect"
	"testing"
)

func TestASessionIsRemovedOnlyByWayOfClosing(t *testing.T) {
	record := Record{Phase: Ready}
	if record.MoveTo(Removing) == nil || record.Phase != Ready {
		t.Fatalf("a ready session went straight to %s", record.Phase)
	}
	for _, next := range []Phase{Closing, Ready, Closing, Removing, Removed, Restoring, Ready} {
		if err := record.MoveTo(next); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOnlyAReadySessionAcceptsALaunch(t *testing.T) {
	for phase := range moves {
		if err := (Record{Phase: phase}).AcceptsLaunch(); (err == nil) != (phase == Ready) {
			t.Errorf("%s: %v", phase, err)
		}
	}
}

func TestAnUnconfirmedPullRequestHasNoRight(t *testing.T) {
	if rights := (Record{Untrusted: true}).Rights(); rights != (Rights{}) {
		t.Errorf("it has %+v", rights)
	}
	for field, value := range reflect.ValueOf(Record{}.Rights()).Fields() {
		if !value.Bool() {
			t.Errorf("the user's own code lacks %s", field.Name)
		}
	}
}
