package main

import "golang.org/x/sys/unix"

func discardTypeahead() { _ = unix.IoctlSetInt(unix.Stdin, unix.TCFLSH, unix.TCIFLUSH) }
