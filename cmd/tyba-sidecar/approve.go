package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/review"
	"tyba-sidecar/internal/core/workspace"
)

func (a *app) approve() *cobra.Command {
	var source api.ReviewParams
	var hashes []string
	var fullAccess bool
	cmd := &cobra.Command{
		Use:     "approve",
		Aliases: []string{"allow"},
		Short:   "Approve the exact bytes of the .tyba/ files",
		Example: `  tyba-sidecar approve                  # shows each file, and asks
  tyba-sidecar approve --sha256 9f2c…   # in a script, with the whole hash from review`,
		Args: cobra.NoArgs,
		RunE: a.inRepo(func(ctx context.Context, r *workspace.Repo, _ []string) (err error) {
			declined := false
			switch {
			case len(hashes) > 0:
				err = approveHashes(ctx, r, source, hashes, fullAccess)
			case a.canAsk():
				declined, err = askApprovals(ctx, r, source, fullAccess)
			default:
				err = fault.New(fault.Invalid, "there is no terminal at which to ask").
					WithHint("read `tyba-sidecar review`, then pass each hash with --sha256")
			}
			if err != nil {
				return err
			}
			shown, err := review.Show(ctx, r, source)
			if err = show(a, shown, err, printStates); err == nil && declined {
				return exitStatus(exitFailure)
			}
			return err
		}),
	}
	cmd.Flags().StringArrayVar(&hashes, "sha256", nil, "approve the file that has the hash `H` now, without asking")
	cmd.Flags().BoolVar(&fullAccess, "full-access", false, "let the scripts run outside the sandbox")
	return a.sourceFlags(cmd, &source)
}

func approveHashes(ctx context.Context, r *workspace.Repo, source api.ReviewParams, hashes []string, fullAccess bool) error {
	shown, err := review.Show(ctx, r, source)
	if err != nil {
		return err
	}
	var chosen []api.ReviewFile
	for _, hash := range hashes {
		matching := slices.DeleteFunc(slices.Clone(shown.Files), func(file api.ReviewFile) bool {
			return hash == "" || !strings.EqualFold(file.SHA256, hash)
		})
		chosen = append(chosen, matching...)
		if len(matching) == 0 {
			return fault.New(fault.Changed, "no .tyba/ file has the SHA-256 %.80q now, so nothing was approved", hash).
				WithHint("`tyba-sidecar review` shows the files as they are")
		}
	}
	for _, file := range chosen {
		params := api.ApproveParams{ReviewParams: source, Path: file.Path, SHA256: file.SHA256, FullAccess: fullAccess}
		if _, err := review.Approve(ctx, r, params); err != nil {
			return err
		}
	}
	return nil
}

// askApprovals shows each file that needs approval, and asks. One that changes
// before the answer comes is shown again.
func askApprovals(ctx context.Context, r *workspace.Repo, source api.ReviewParams, fullAccess bool) (declined bool, err error) {
	settled := map[string]bool{}
	for {
		shown, err := review.Show(ctx, r, source)
		if err != nil {
			return false, err
		}
		next := slices.IndexFunc(shown.Files, func(file api.ReviewFile) bool {
			return !settled[file.Path] && (file.State != api.FileApproved || fullAccess && file.Script)
		})
		if next < 0 {
			return declined, nil
		}
		file := shown.Files[next]
		printFile(os.Stderr, file)
		params, approved, err := askAbout(ctx, file, fullAccess)
		params.ReviewParams = source
		if err == nil && approved {
			_, err = review.Approve(ctx, r, params)
		}
		if fault.Is(err, fault.Changed) {
			notify(err.Error())
			continue
		} else if err != nil {
			return false, err
		}
		settled[file.Path], declined = true, declined || !approved
	}
}

func askAbout(ctx context.Context, file api.ReviewFile, fullAccess bool) (params api.ApproveParams, approved bool, err error) {
	params = api.ApproveParams{Path: file.Path, SHA256: file.SHA256}
	switch {
	case file.Problem != "":
	case !file.Script:
		approved, err = confirm(ctx, "Approve "+file.Path+"?")
	case fullAccess:
		params.FullAccess = true
		approved, err = confirm(ctx, "Approve "+file.Path+" with full access, outside the sandbox?")
	default:
		var answer string
		answer, err = ask(ctx, "Approve "+file.Path+"? [N]o, [y]es in the sandbox, or [full] access outside it:")
		params.FullAccess = answer == "full"
		approved = params.FullAccess || isYes(answer)
	}
	return params, approved, err
}
