package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

func processExternally(_ *os.File, settings *unix.Termios) { settings.Lflag |= unix.EXTPROC }
