package launch

import "tyba-sidecar/internal/core/confine/intercept"

// linkHandlers is empty: Seatbelt has no mounts to keep a store and the worktree apart.
func (*Launch) linkHandlers() intercept.Handlers { return intercept.Handlers{} }
