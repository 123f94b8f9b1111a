package forge

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/core/fault"
)

// gitHub speaks the REST API, and GraphQL for what only that tells: which threads are resolved.
type gitHub struct {
	program
	project Project
}

func (h gitHub) address(format string, args ...any) string {
	return "repos/" + h.project.Path + "/" + fmt.Sprintf(format, args...)
}

// qualified names a branch as owner:branch, which tells a fork's from the project's own.
func qualified(branch Branch) string {
	owner, _, _ := strings.Cut(branch.Project.Path, "/")
	return owner + ":" + branch.Name
}

type hubPull struct {
	Number        int
	Title, State  string
	URL           string `json:"html_url"`
	Draft, Merged bool
	Mergeable     *bool // nil until GitHub has worked it out
	Head, Base    struct{ Ref, SHA string }
}

func (h gitHub) Find(ctx context.Context, from Branch) (int, error) {
	pulls, err := get[[]hubPull](ctx, h.program, h.address("pulls?state=open&head=%s", url.QueryEscape(qualified(from))))
	if len(pulls) == 0 {
		return 0, err
	}
	return pulls[0].Number, nil
}

func (h gitHub) Create(ctx context.Context, p Proposal) (int, error) {
	pull, err := post[hubPull](ctx, h.program, h.address("pulls"), map[string]any{
		"head": qualified(p.From), "base": p.Into, "title": p.Title, "body": p.Body, "draft": p.Draft,
	})
	return pull.Number, err
}

func (h gitHub) View(ctx context.Context, number int) (PullRequest, error) {
	pull, err := get[hubPull](ctx, h.program, h.address("pulls/%d", number))
	if err != nil {
		return PullRequest{}, err
	}
	view := PullRequest{From: pull.Head.Ref, Into: pull.Base.Ref, PullRequest: api.PullRequest{
		Number: pull.Number, URL: pull.URL, State: api.PullRequestState(pull.State), Checks: api.ChecksNone,
		Title: pull.Title, Draft: pull.Draft, Head: pull.Head.SHA,
		Conflicting: pull.Mergeable != nil && !*pull.Mergeable,
	}}
	if pull.Merged {
		view.State = api.PullRequestMerged
	}
	if err := h.noteRuns(ctx, &view); err != nil {
		return view, err
	}
	return view, h.noteStatuses(ctx, &view)
}

// noteRuns adds the checks of GitHub Actions, and of other apps.
func (h gitHub) noteRuns(ctx context.Context, view *PullRequest) error {
	type page struct {
		Runs []struct {
			ID                       int64
			Name, Status, Conclusion string
			App                      struct{ Slug string }
			Output                   struct{ Title, Summary, Text string }
		} `json:"check_runs"`
	}
	all, err := pages[page](ctx, h.program, h.address("commits/%s/check-runs?per_page=100", view.Head))
	for _, page := range all {
		for _, run := range page.Runs {
			check := Check{Name: run.Name, Summary: run.Output.Title + "\n" + run.Output.Summary + "\n" + run.Output.Text}
			if run.App.Slug == "github-actions" {
				check.log = h.address("actions/jobs/%d/logs", run.ID)
			}
			switch run.Conclusion {
			case "success", "neutral", "skipped":
				view.note(api.ChecksPassing, check)
			case "failure", "timed_out", "startup_failure":
				view.note(api.ChecksFailing, check)
			default: // It runs, was cancelled, or waits for someone: no change to the code mends that.
				view.note(api.ChecksPending, check)
			}
		}
	}
	return err
}

// noteStatuses adds the checks that an outside service has reported.
func (h gitHub) noteStatuses(ctx context.Context, view *PullRequest) error {
	type page struct {
		Statuses []struct{ Context, State, Description string }
	}
	all, err := pages[page](ctx, h.program, h.address("commits/%s/status?per_page=100", view.Head))
	for _, page := range all {
		for _, status := range page.Statuses {
			check := Check{Name: status.Context, Summary: status.Description}
			switch status.State {
			case "success":
				view.note(api.ChecksPassing, check)
			case "pending":
				view.note(api.ChecksPending, check)
			default:
				view.note(api.ChecksFailing, check)
			}
		}
	}
	return err
}

func (h gitHub) Log(ctx context.Context, check Check) (string, error) {
	if check.log == "" {
		return "", nil
	}
	// A log is coloured. A recent gh prints it only with this flag, which an older one refuses.
	const flag = "--allow-escape-sequences"
	log, err := h.api(ctx, nil, check.log, flag)
	if err != nil && strings.Contains(err.Error(), "unknown flag: "+flag) {
		log, err = h.api(ctx, nil, check.log)
	}
	return string(log), err
}

const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $endCursor) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved path line comments(last: 100) { nodes { id body author { __typename login } } } }
    }
  } }
}`

type hubThread struct {
	IsResolved bool
	Path       string
	Line       int
	Comments   struct {
		Nodes []struct {
			ID, Body string
			Author   struct {
				Type  string `json:"__typename"`
				Login string
			}
		}
	}
}

func (h gitHub) Comments(ctx context.Context, number int) ([]Comment, error) {
	type page struct {
		Data struct {
			Repository struct {
				PullRequest struct{ ReviewThreads struct{ Nodes []hubThread } }
			}
		}
	}
	comments, err := h.requestedChanges(ctx, number)
	if err != nil {
		return nil, err
	}
	owner, name, _ := strings.Cut(h.project.Path, "/")
	all, err := pages[page](ctx, h.program, "graphql", "-f", "query="+threadsQuery,
		"-f", "owner="+owner, "-f", "name="+name, "-F", fmt.Sprint("number=", number))
	for _, page := range all {
		for _, thread := range page.Data.Repository.PullRequest.ReviewThreads.Nodes {
			if thread.IsResolved {
				continue
			}
			for _, node := range thread.Comments.Nodes {
				author := Author{Name: node.Author.Login}
				if node.Author.Type == "Bot" {
					author.Name += "[bot]" // GraphQL leaves this off, and a person may have the name without it.
				}
				comments = append(comments, Comment{node.ID, author, thread.Path, thread.Line, node.Body})
			}
		}
	}
	return comments, err
}

// requestedChanges are the reviews that ask for changes, and whose authors have not approved since.
func (h gitHub) requestedChanges(ctx context.Context, number int) (comments []Comment, err error) {
	type review struct {
		ID          string `json:"node_id"`
		State, Body string
		User        struct{ Login string }
	}
	reviews, err := pages[review](ctx, h.program, h.address("pulls/%d/reviews?per_page=100", number), "--jq", ".[]")
	lastVerdict := map[string]string{}
	for _, review := range reviews {
		if review.State != "COMMENTED" && review.State != "PENDING" {
			lastVerdict[review.User.Login] = review.ID
		}
	}
	for _, review := range reviews {
		if review.State == "CHANGES_REQUESTED" && review.Body != "" && lastVerdict[review.User.Login] == review.ID {
			comments = append(comments, Comment{ID: review.ID, Author: Author{Name: review.User.Login}, Body: review.Body})
		}
	}
	return comments, err
}

// CanWrite asks for the permission itself: a member or a collaborator may be able only to read.
func (h gitHub) CanWrite(ctx context.Context, author Author) (bool, error) {
	if author.Name == "" { // The account was deleted.
		return false, nil
	}
	address := h.address("collaborators/%s/permission", url.PathEscape(author.Name))
	answer, err := get[struct{ Permission string }](ctx, h.program, address)
	// GitHub tells permissions only to those who can push, which the author of a fork cannot.
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.Failed) && strings.Contains(err.Error(), "HTTP 403") {
		return false, nil
	}
	return answer.Permission == "admin" || answer.Permission == "write", err
}
