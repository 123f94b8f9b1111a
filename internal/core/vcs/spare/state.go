package spare

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"tyba-sidecar/internal/core/data/disk"
	"tyba-sidecar/internal/core/data/store"
)

// State is where a spare is in its life. Plain spares and those that are set up
// ahead have the same ones.
type State string

// The states. Each is the name that the spare's record has in it, so that a move
// is a rename, which only one of several processes can win.
const (
	Building State = "building.json" // A folder with no record at all is in this state too.
	Ready    State = "spare.json"
	Claimed  State = "claimed.json"
	Dropped  State = "dropped.json"
)

// moves lists where each state leads. Nothing leads back to Ready: a claim that
// fails may have changed the files.
var moves = map[State][]State{
	Building: {Ready, Dropped},
	Ready:    {Claimed, Dropped},
	Claimed:  {Dropped},
}

// Record describes a finished spare.
type Record struct {
	Commit string     `json:"commit"`
	Key    string     `json:"key"`
	Size   disk.Bytes `json:"size,omitzero"`
	Trace  *Trace     `json:"trace,omitzero"` // of one that is set up ahead
	// RefusedUnder digests the user's answers about hosts, if its setup was refused a connection.
	RefusedUnder string `json:"refusedUnder,omitzero"`
}

// Spare is the folder of a spare. A plain one keeps its work tree and index there.
type Spare string

// Tree is the checked-out folder of a plain spare.
func (s Spare) Tree() string { return filepath.Join(string(s), "tree") }

// Index is the index that describes it.
func (s Spare) Index() string { return filepath.Join(string(s), "index") }

func (s Spare) file(in State) string { return filepath.Join(string(s), string(in)) }

// Move is the one way in which a spare changes its state. It fails if the table
// has no such move, and with fs.ErrNotExist if the spare is not in that state.
func (s Spare) Move(from, to State) error {
	if !slices.Contains(moves[from], to) {
		return fmt.Errorf("a spare cannot go from %s to %s", from, to)
	}
	return os.Rename(s.file(from), s.file(to))
}

// Offer stores the record of a spare that has been built, and makes it Ready.
func (s Spare) Offer(record Record) error {
	if err := store.Write(s.file(Building), record); err != nil {
		return err
	}
	return s.Move(Building, Ready)
}

// Offered returns the record of a spare that is Ready.
func (s Spare) Offered() (record Record, ok bool) {
	ok = store.Read(s.file(Ready), &record) == nil
	return record, ok
}

// Withdraw makes a spare Dropped, whichever state it is in.
func (s Spare) Withdraw() error {
	for _, from := range []State{Building, Ready, Claimed} {
		if err := store.IgnoreMissing(s.Move(from, Dropped)); err != nil {
			return err
		}
	}
	return nil
}
