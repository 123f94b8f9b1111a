package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/store"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/input/consent"
	"tyba-sidecar/internal/core/input/env"
	"tyba-sidecar/internal/core/input/proposal"
	"tyba-sidecar/internal/core/text"
	"tyba-sidecar/internal/core/vcs/worktree"
	"tyba-sidecar/internal/core/workspace"
)

// Init proposes the .tyba/ files for the checkout, and saves those that it lacks if
// that is asked for. It runs nothing of the repository, and approves nothing.
func Init(ctx context.Context, r *workspace.Repo, p api.InitParams) (api.Proposal, error) {
	if r.Git.Bare() {
		return api.Proposal{}, fault.New(fault.Failed, "%s is a bare repository, so it has no files to read", r.Checkout()).
			WithHint("do this in a checkout of it, and commit the result")
	}
	root, err := os.OpenRoot(r.Checkout())
	if err != nil {
		return api.Proposal{}, err
	}
	defer root.Close()
	project, err := readProject(ctx, r, root)
	if err != nil {
		return api.Proposal{}, err
	}
	proposed := proposal.For(project)
	if len(proposed.Files) == 0 && len(proposed.Problems) > 0 {
		return api.Proposal{}, fault.New(fault.Failed, "%s", strings.Join(proposed.Problems, "; ")).
			WithHint("correct that, then try again")
	}
	result := api.Proposal{
		Repo: r.Checkout(), Sources: append([]string{}, proposed.Sources...), Files: []api.ProposedFile{},
		Notices: append(append([]string{}, proposed.Problems...), proposed.Notices...),
	}
	if len(proposed.Files) == 0 {
		result.Notices = append(result.Notices, "no lock file, ignored .env or setup of another tool was found; "+
			"sessions work without a script, and "+api.SetupPath+" can hold any that you write")
	}
	for _, file := range proposed.Files {
		state, err := place(root, file, p.Write)
		if err != nil {
			return result, fault.New(fault.Failed, "cannot save %s: %v", file.Path, err).
				WithHint("make %s an ordinary folder that you can write to", consent.Folder)
		}
		result.Files = append(result.Files, api.ProposedFile{
			Path: file.Path, Content: file.Content, Display: text.Visible(file.Content), State: state,
		})
		switch state {
		case api.ProposalOffered:
			result.Next = []api.Offer{api.ActionWriteInit.Offer()}
		case api.ProposalWritten:
			result.Next = []api.Offer{api.ActionApprove.Offer()}
		}
	}
	return result, nil
}

func readProject(ctx context.Context, r *workspace.Repo, root *os.Root) (proposal.Project, error) {
	g := r.Git.Git()
	tracked, trackedErr := g.Fields(ctx, "ls-files", "-z", "--deduplicate")
	ignored, ignoredErr := g.IgnoredStrays(ctx)
	included, includedErr := worktree.Includes(ctx, r.Git)
	slices.Sort(tracked)
	slices.Sort(included)
	// A repository may have no remote, and a checkout no branch.
	remoteHead, _ := g.Line(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
	ownHead, _ := g.Line(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	return proposal.Project{
		Root: root, Tracked: tracked,
		Ignored: slices.DeleteFunc(ignored, func(file string) bool {
			_, copied := slices.BinarySearch(included, file)
			return copied
		}),
		DefaultBranch: cmp.Or(strings.TrimPrefix(remoteHead, "origin/"), ownHead, "main"),
		Installed: func(program string) bool {
			_, found := env.LookPath(program, r.Machine.User().Path())
			return found
		},
	}, cmp.Or(trackedErr, ignoredErr, includedErr)
}

// place saves a file if that is asked for, unless anything is at its path.
func place(root *os.Root, file proposal.File, write bool) (api.ProposalState, error) {
	if _, err := root.Lstat(file.Path); err == nil {
		return api.ProposalExists, nil
	} else if !write {
		return api.ProposalOffered, nil
	}
	if err := root.Mkdir(consent.Folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if info, err := root.Lstat(consent.Folder); err != nil || !info.IsDir() {
		return "", cmp.Or(err, errors.New(consent.Folder+" is a link or a file"))
	}
	saved, err := root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	_, err = saved.WriteString(file.Content)
	if err = errors.Join(err, saved.Close()); err != nil {
		// Half a script would stand in the way of the next attempt.
		return "", errors.Join(err, store.IgnoreMissing(root.Remove(file.Path)))
	}
	return api.ProposalWritten, nil
}
