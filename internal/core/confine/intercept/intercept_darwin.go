package intercept

import (
	"errors"
	"os"
)

// Install fails: macOS has no such mechanism.
func Install([]uint32) (int, error) { return -1, errors.ErrUnsupported }

// Serve is never reached, since Install fails.
func (h Handlers) Serve(*os.File) {}
