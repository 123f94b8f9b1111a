package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core"
	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/terminal"
)

const maxPrompt = 16 << 20

type launchOptions struct {
	api.Launch
	detach bool
}

func (o *launchOptions) flags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.Agent, "agent", "", "the agent `A`: claude, codex, gemini, opencode, shell, or one of your settings")
	flags.StringVar(&o.Prompt, "prompt", "", "the first instruction `TEXT`; a headless run also reads it from stdin")
	flags.BoolVar(&o.Headless, "headless", false, "run with no terminal, stream the output and pass on the exit status")
	flags.BoolVar(&o.detach, "detach", false, "return at once, and print the session")
	flags.BoolVar(&o.NoWait, "no-wait", false, "start without waiting for setup")
	flags.StringVar(&o.Check, "check", "", "after a headless run, repair until `CMD` passes")
	flags.Var((*positive)(&o.Attempts), "attempts", "give up repairing after `N` attempts (default 3)")
}

func (o *launchOptions) readPrompt(ctx context.Context) error {
	if !o.Headless || o.Prompt != "" || isTerminal(os.Stdin) {
		return nil
	}
	defer announceIfSlow("reading the prompt from stdin…").Stop()
	prompt, err := interruptibly(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, maxPrompt+1)) })
	if len(prompt) > maxPrompt {
		return fault.New(fault.Invalid, "the prompt is larger than 16 MiB").WithHint("put the text in a file, and tell the agent to read it")
	}
	o.Prompt = string(prompt)
	return err
}

func (a *app) start(resume bool) *cobra.Command {
	options := launchOptions{Launch: api.Launch{Resume: resume}}
	cmd := &cobra.Command{
		Use:   "start NAME [-- CMD...]",
		Short: "Start a new conversation with a session's agent",
		Example: `  tyba-sidecar start fix-login --agent claude
  git log -5 | tyba-sidecar start notes --headless
  tyba-sidecar start fix-login -- npm run dev`,
		Args: namesThenCommand(1, &options.Command),
	}
	if resume {
		cmd.Use, cmd.Short = "resume NAME [-- CMD...]", "Join a session's agent, or continue its last conversation"
		cmd.Example = `  tyba-sidecar resume fix-login --prompt "Now add a test"`
	}
	options.flags(cmd)
	return a.onSession(a.reporting(cmd), func(ctx context.Context, r *core.Repo, session api.SessionParams) error {
		if err := options.readPrompt(ctx); err != nil {
			return err
		}
		return a.launch(ctx, r, session, options)
	})
}

func (a *app) launch(ctx context.Context, r *core.Repo, session api.SessionParams, options launchOptions) error {
	params := api.StartParams{SessionParams: session, Launch: options.Launch}
	returnsAtOnce := a.json || options.detach
	if !returnsAtOnce && !options.Headless && isTerminal(os.Stdin) && isTerminal(os.Stdout) {
		s, client, err := r.StartAttached(ctx, params)
		if err != nil {
			return err
		} else if options.Resume && options.Prompt != "" {
			notify(s.Notices...) // a host shows its own, but one that was running never saw the prompt
		}
		return join(ctx, client, s.Name)
	}
	s, err := r.Start(ctx, params)
	if err != nil || returnsAtOnce || !options.Headless {
		return a.showSession(s, err)
	}
	return a.stream(ctx, r, s)
}

// stream shows a headless run to its end. Ctrl-C ends the run, as it would any command.
func (a *app) stream(ctx context.Context, r *core.Repo, started api.Session) error {
	session, out := api.SessionParams{Session: started.Name}, os.Stdout
	if a.json {
		out = os.Stderr
	}
	notify(started.Notices...)
	if started.Agent.State == api.AgentWaiting {
		defer announceIfSlow(fmt.Sprintf("the agent starts after setup, which `tyba-sidecar logs %s --follow` shows", started.Name)).Stop()
	}
	told := started
	announced := prefaced{out, sync.OnceFunc(func() { // the notices of a launch belong before its output
		if now, err := r.Get(ctx, session); err == nil {
			notifyNew(told, now)
			told = now
		}
	})}
	if err := r.FollowLog(ctx, api.LogParams{SessionParams: session, Agent: true}, announced); ctx.Err() != nil {
		return cmp.Or(r.StopAgent(ctx, session), ctx.Err())
	} else if err != nil {
		return err
	}
	s, err := r.Get(ctx, session)
	if err := show(a, s, err, func(api.Session) {}); err != nil {
		return err
	}
	notifyNew(told, s)
	if s.Agent.ExitCode == nil {
		printTail(os.Stderr, s.Setup)
		return core.Failure(s)
	}
	return passOn(*s.Agent.ExitCode)
}

type prefaced struct {
	out     io.Writer
	preface func()
}

func (p prefaced) Write(data []byte) (int, error) {
	p.preface()
	return p.out.Write(data)
}

func join(ctx context.Context, client *terminal.Client, name string) error {
	outcome, err := client.Attach(ctx, os.Stdin, os.Stdout)
	if err != nil {
		return err
	} else if outcome.Detached {
		notify(fmt.Sprintf("detached; the agent goes on, and `tyba-sidecar attach %s` returns to it", name))
	}
	return passOn(outcome.ExitCode)
}

func (a *app) attach() *cobra.Command {
	return a.onSession(&cobra.Command{
		Use:   "attach NAME",
		Short: `Join a session's terminal; Ctrl-\ detaches`,
	}, func(ctx context.Context, r *core.Repo, session api.SessionParams) error {
		client, err := r.Attach(ctx, session)
		if err != nil {
			return err
		}
		return join(ctx, client, session.Session)
	})
}

func (a *app) stop() *cobra.Command {
	return a.onSession(a.reporting(&cobra.Command{
		Use:   "stop NAME",
		Short: "End all that a session runs",
	}), func(ctx context.Context, r *core.Repo, session api.SessionParams) error {
		defer announceIfSlow("waiting for it to end; what is left after 5 seconds is killed…").Stop()
		return a.showSession(r.Stop(ctx, session))
	})
}
