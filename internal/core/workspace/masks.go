package workspace

import (
	"context"
	"path/filepath"

	"tyba-sidecar/internal/core/data/redact"
)

// Masks follows the values that no log may hold.
func (s *Session) Masks() *redact.Source {
	return redact.Following(envFiles(s.Repo.Checkout(), s.Record.Path)...)
}

// RunMasks are those of a log that is being written. They also cover the files
// that only a search finds, such as one for each package of a monorepo.
func (s *Session) RunMasks() *redact.Source {
	masks, tree := s.Masks(), s.Tree
	// The search has no deadline, since the last output of a stopped run is masked too.
	masks.Search(func() []string { return tree.EnvFiles(context.Background()) })
	return masks
}

// envFiles names the usual files of secrets at the top of some folders. Only
// .env is loaded, but Next.js, Vite and Rails keep secrets in all of these.
func envFiles(dirs ...string) (paths []string) {
	for _, dir := range dirs {
		for _, name := range []string{".env", ".env.development", ".env.test", ".env.staging", ".env.production"} {
			paths = append(paths, filepath.Join(dir, name), filepath.Join(dir, name+".local"))
		}
	}
	return paths
}
