// Package pause waits for a time, unless the work is cancelled first.
package pause

import (
	"context"
	"time"
)

// For returns after that long, or with the error of ctx as soon as that ends.
func For(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
