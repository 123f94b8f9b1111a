package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/workspace"
)

// dir applies each -C to the one before, as git does.
func (a *app) dir() string {
	dir := "."
	for _, next := range a.dirs {
		if filepath.IsAbs(next) {
			dir = ""
		}
		dir = filepath.Join(dir, next)
	}
	return dir
}

// absoluteDir is the folder that the command acts as if it were started in. It is empty if that was deleted.
func (a *app) absoluteDir() string {
	dir, _ := filepath.Abs(a.dir())
	return dir
}

// inRepo makes a command's run function from one that needs the repository.
func (a *app) inRepo(run func(ctx context.Context, r *workspace.Repo, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		r, err := core.Open(cmd.Context(), a.dir())
		if err != nil {
			return err
		}
		return run(cmd.Context(), r, args)
	}
}

// onSession completes a command whose first argument is a session's name. In a
// session's worktree, that may be left out.
func (a *app) onSession(cmd *cobra.Command, run func(ctx context.Context, r *workspace.Repo, session api.SessionParams) error) *cobra.Command {
	takesCommand := strings.Contains(cmd.Use, "-- CMD")
	if cmd.Args == nil {
		cmd.Args = nameIfAny
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return a.completeSession(cmd, args, typed)
	}
	cmd.Use = strings.Replace(cmd.Use, " NAME", " [NAME]", 1)
	cmd.RunE = a.inRepo(func(ctx context.Context, r *workspace.Repo, args []string) error {
		name := r.Here
		if len(args) > 0 && (!takesCommand || cmd.ArgsLenAtDash() != 0) {
			name = args[0]
		} else if name == "" {
			return fault.New(fault.Invalid, "%s takes one NAME, unless it is run in a session's worktree", cmd.Name()).
				Offering(api.ActionList.Offer())
		}
		return run(ctx, r, api.SessionParams{Session: name})
	})
	return cmd
}

func (a *app) completeSession(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if r, err := core.Open(cmd.Context(), a.dir()); err == nil {
		names = r.Sessions.Names()
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// reporting gives a command the --json flag.
func (a *app) reporting(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON alone, and never ask")
	return cmd
}

// parent is a command that only holds others.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(children...)
	return cmd
}
