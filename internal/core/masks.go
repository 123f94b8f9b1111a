package core

import (
	"context"
	"path/filepath"

	"tyba-sidecar/internal/core/data/redact"
)

// masks follows the values that no log may hold.
func (h *handle) masks() *redact.Source {
	var paths []string
	for _, dir := range []string{h.Path(), h.record.Path} {
		// Only .env is loaded, but Next.js, Vite and Rails keep secrets in all of these.
		for _, name := range []string{".env", ".env.development", ".env.test", ".env.staging", ".env.production"} {
			paths = append(paths, filepath.Join(dir, name), filepath.Join(dir, name+".local"))
		}
	}
	return redact.Following(paths...)
}

// runMasks are those of a log that is being written. They also cover the files
// that only a search finds, such as one for each package of a monorepo.
func (h *handle) runMasks() *redact.Source {
	masks, tree := h.masks(), h.tree
	masks.Search(func() []string { return tree.EnvFiles(context.Background()) }) // a stopped run is masked too
	return masks
}
