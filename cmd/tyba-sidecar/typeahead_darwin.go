package main

import "golang.org/x/sys/unix"

func discardTypeahead() { _ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCFLUSH, unix.TCIFLUSH) }
