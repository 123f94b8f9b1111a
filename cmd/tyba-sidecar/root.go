package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/workspace"
)

// app holds what all commands share.
type app struct {
	dirs   []string
	json   bool
	parsed bool // the arguments were accepted, so a later error is no usage error
}

// group is a part of the help.
type group struct {
	title    string
	commands []*cobra.Command
}

// groups lists every command, in the order of a task.
func (a *app) groups() []group {
	in := func(title string, commands ...*cobra.Command) group { return group{title, commands} }
	return []group{
		in("Start", a.propose(), a.review(), a.approve(), a.revoke(), a.create(), a.trust(), a.setup()),
		in("Steer", a.start(false), a.start(true), a.attach(), a.send(), a.undo(), a.repair(), a.stop(), a.schedule()),
		in("Run", a.exec(), a.shell(), a.runApp(), a.focus(), a.network()),
		in("Look", a.list(), a.path(), a.wait(), a.peek(), a.turns(), a.logs(), a.env(), a.diff(), a.conflicts()),
		in("Land", a.commit(), a.update(), a.merge(), a.push(), a.pullRequest(), a.remove(), a.restore(), a.prune()),
		in("Maintain", a.repo(), a.warm(), a.relink(), a.doctor(), a.serve(), a.version()),
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "tyba-sidecar",
		Short: "Run coding agents in git worktrees that are set up and sandboxed",
		Example: `  tyba-sidecar new fix-login --prompt "Fix the login redirect"
  tyba-sidecar list
  tyba-sidecar diff fix-login
  tyba-sidecar merge fix-login && tyba-sidecar remove fix-login`,
		Version:       core.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmd.ValidateRequiredFlags(); err != nil {
				return err
			}
			err := cmd.ValidateFlagGroups()
			a.parsed = err == nil
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if isTerminal(os.Stdin) && !cmd.Flags().Changed("stdio") {
				return cmd.Help()
			}
			return a.runServer(cmd.Context())
		},
	}
	acceptStdio(root)
	root.PersistentFlags().StringArrayVarP(&a.dirs, "directory", "C", nil, "run as if started in `DIR`")
	cobra.EnableCommandSorting = false
	for _, group := range a.groups() {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}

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
