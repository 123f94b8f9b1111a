package replica

import "context"

// Reseed waits for the real index. The next Sync carries a claimed spare's HEAD in.
func (Replica) Reseed(_ context.Context, indexReady func() error) error { return indexReady() }

// Relocate does nothing. The next Sync sees that the repository has moved.
func (Replica) Relocate() error { return nil }
