// Command tyba-sidecar runs coding agents in git worktrees. It only translates:
// arguments into calls of package core, and results into text.
//
// The runtime would otherwise read the mount table, and start a thread, on each start.
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/fault"
)

const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// exitStatus is the status of a command that was run, to be passed on in silence.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func passOn(code int) error {
	if code == 0 {
		return nil
	}
	return exitStatus(code)
}

func main() {
	if code, ok := core.Internal(os.Args[1:]); ok {
		os.Exit(code)
	}
	os.Exit(execute())
}

func execute() int {
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restore) // A second signal then kills this process at once.
	app := &app{}
	cmd, err := app.root().ExecuteContextC(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	} else if errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	failure := fault.From(err)
	if !app.parsed {
		failure.Code, failure.Hint = fault.Invalid, fmt.Sprintf("see `%s --help`", cmd.CommandPath())
	}
	report(failure)
	if failure.Code == fault.Invalid {
		return exitUsage
	}
	return exitFailure
}
