package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

// processExternally sets EXTPROC, which is read-only among the settings here.
func processExternally(tty *os.File, _ *unix.Termios) {
	_ = unix.IoctlSetPointerInt(int(tty.Fd()), unix.TIOCEXT, 1) // If it fails, input is merely echoed twice.
}
