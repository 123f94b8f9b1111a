package disk

import "context"

// CanShare is false, since macOS has no call that makes existing files share their blocks.
func CanShare(string) bool { return false }

// Share does nothing.
func Share(context.Context, string, ...string) error { return nil }
