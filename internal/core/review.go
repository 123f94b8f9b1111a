package core

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/data/session"
	"tyba-sidecar/internal/core/fault"
	"tyba-sidecar/internal/core/input/config"
	"tyba-sidecar/internal/core/input/consent"
	"tyba-sidecar/internal/core/vcs/git"
)

// reviewed is the files at one source, read once.
type reviewed struct {
	files   consent.Files
	session *handle
	commits []git.Git // a file that none of their HEADs holds is uncommitted; nil if all are blobs
}

func (r *Repo) read(ctx context.Context, p api.ReviewParams) (source reviewed, err error) {
	switch {
	case p.Base != "" && p.Session != "":
		return source, fault.New(fault.Invalid, "both a base and a session were named").WithHint("name one of them")
	case p.Session != "":
		if source.session, err = r.find(p.Session); err == nil {
			source.commits = []git.Git{source.session.tree.Git(), source.session.repo.Git()}
			source.files, err = source.session.newestFiles(ctx)
		}
	case p.Base != "":
		var head git.Head
		if head, err = r.resolve(ctx, p.Base); err == nil {
			source.files, err = consent.ReadCommit(ctx, r.repo.Git(), head.Commit)
		}
	default:
		source.commits = []git.Git{r.repo.Git()}
		source.files, err = r.checkoutFiles(ctx)
	}
	return source, err
}

func (r *Repo) show(ctx context.Context, source reviewed) api.Review {
	review := api.Review{Repo: r.Path(), Files: []api.ReviewFile{}}
	if source.session != nil {
		review.Session = source.session.record.Name
	}
	var committed consent.Files
	for _, g := range source.commits {
		if len(source.files) > 0 {
			files, _ := committedFiles(ctx, g) // what cannot be read shows as uncommitted
			committed = append(committed, files...)
		}
	}
	for _, file := range source.files {
		shown := r.approvals.Review(file)
		shown.Uncommitted = source.commits != nil &&
			!slices.ContainsFunc(committed, func(other consent.File) bool { return other.Path == file.Path && other.SameText(file) })
		if file.Path == api.ConfigPath {
			for _, remark := range config.DiagnoseRepo(file.Content) {
				shown.Warnings = append(shown.Warnings, fmt.Sprintf("line %d: %s", max(remark.Line, 1), remark.Message))
			}
		}
		review.Files = append(review.Files, shown)
	}
	return review
}

// Review shows each .tyba/ file whole.
func (r *Repo) Review(ctx context.Context, p api.ReviewParams) (api.Review, error) {
	source, err := r.read(ctx, p)
	if err != nil {
		return api.Review{}, err
	}
	return r.show(ctx, source), nil
}

// Approve approves one file, provided that it still has the hash that was shown.
func (r *Repo) Approve(ctx context.Context, p api.ApproveParams) (api.Review, error) {
	if !slices.Contains(consent.Paths, p.Path) || p.SHA256 == "" {
		return api.Review{}, fault.New(fault.Invalid, "an approval names a file and its SHA-256").
			WithHint("the files are %s", strings.Join(consent.Paths, ", "))
	}
	source, err := r.read(ctx, p.ReviewParams)
	if err != nil {
		return api.Review{}, err
	}
	file, exists := source.files.Find(p.Path)
	if file.Problem != nil {
		return api.Review{}, unusable(fault.Changed, p.Path, file.Problem.Error())
	} else if !exists || !strings.EqualFold(file.SHA256, p.SHA256) {
		return api.Review{}, fault.New(fault.Changed, "%s has changed since it was shown, so nothing was approved", p.Path).
			WithHint("review it again")
	}
	if err := r.approvals.Approve(file, p.FullAccess); err != nil {
		return api.Review{}, err
	}
	if h := source.session; h != nil {
		err = h.update(func(record *session.Record) {
			// Setup takes up its own script when it is run again.
			if p.Path != api.SetupPath {
				record.Versions[p.Path] = session.Version{SHA256: file.SHA256}
			}
			if p.FullAccess {
				record.Confirmed = append(record.Confirmed, file.SHA256)
			}
		})
	}
	return r.show(ctx, source), err
}

// Revoke withdraws one approval, or all of the repository's.
func (r *Repo) Revoke(ctx context.Context, p api.RevokeParams) (api.Review, error) {
	revoked, err := r.approvals.Revoke(strings.ToLower(p.SHA256))
	if err != nil {
		return api.Review{}, err
	} else if revoked == 0 && p.SHA256 != "" {
		return api.Review{}, fault.New(fault.NotFound, "no approval has the SHA-256 %.80q", p.SHA256).
			WithHint("`tyba-sidecar review` shows each file's whole hash")
	}
	if len(r.aheadIDs()) > 0 {
		r.spawnChores()
	}
	return r.Review(ctx, api.ReviewParams{})
}
