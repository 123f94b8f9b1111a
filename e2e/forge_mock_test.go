package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// mockForge serves the parts of GitHub's and GitLab's APIs that the product uses, for one
// project and one pull request. A bare repository is its git side. Its check fails for
// a commit that has a file named broken, and prints that file. Every page holds two items.
type mockForge struct {
	t      *testing.T
	bare   string
	server *httptest.Server

	mutex    sync.Mutex
	pull     *mockPull
	comments []mockComment
	refusals []int    // the statuses with which to refuse the next requests
	writes   []string // every request that could change something
}

type mockPull struct {
	from, into, title, body string
	draft                   bool
	mergedAt                string // its head, once it is merged
}

type mockComment struct {
	author, body string
	resolved     bool
}

type object = map[string]any

const mockToken = "made-up-token"

var mockAccounts = []string{"maintainer", "reader", "stranger"}

func newMockForge(t *testing.T, bare string) *mockForge {
	m := &mockForge{t: t, bare: bare}
	routes := http.NewServeMux()
	m.routeGitHub(routes)
	m.routeGitLab(routes)
	m.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		if r.Method != http.MethodGet && r.URL.Path != "/graphql" {
			m.writes = append(m.writes, r.Method+" "+r.URL.Path)
		}
		switch authorized := strings.HasSuffix(r.Header.Get("Authorization")+r.Header.Get("Private-Token"), mockToken); {
		case len(m.refusals) > 0:
			refuse(w, r, m.refusals[0])
			m.refusals = m.refusals[1:]
		case !authorized:
			refuse(w, r, http.StatusUnauthorized)
		default:
			routes.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(m.server.Close)
	return m
}

// change runs do while no request is served.
func (m *mockForge) change(do func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	do()
}

func refuse(w http.ResponseWriter, r *http.Request, status int) {
	onGitLab := strings.HasPrefix(r.URL.Path, "/api/v4")
	switch {
	case status == http.StatusUnauthorized && onGitLab:
		answer(w, status, object{"error": "invalid_token", "error_description": "Token is expired. You can either do re-authorization or token refresh."})
	case status == http.StatusUnauthorized:
		answer(w, status, object{"message": "Bad credentials"})
	case status == http.StatusTooManyRequests && onGitLab:
		w.Header().Set("Retry-After", "60")
		http.Error(w, "Retry later", status)
	case status == http.StatusTooManyRequests:
		w.Header().Set("X-RateLimit-Remaining", "0")
		answer(w, http.StatusForbidden, object{"message": "API rate limit exceeded for user ID 1."})
	default:
		answer(w, status, object{"message": fmt.Sprint(status, " ", http.StatusText(status))})
	}
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// paged returns the page that was asked for, and links to the next.
func paged(w http.ResponseWriter, r *http.Request, items []object) []object {
	query := r.URL.Query()
	page, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	if 2*page < len(items) {
		query.Set("page", strconv.Itoa(page+1))
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.EscapedPath(), query.Encode()))
	}
	return append([]object{}, items[min(2*page-2, len(items)):min(2*page, len(items))]...)
}

func (m *mockForge) git(args ...string) (string, bool) {
	out, err := exec.Command("git", append([]string{"--git-dir", m.bare}, args...)...).Output()
	return strings.TrimSpace(string(out)), err == nil
}

func (m *mockForge) head() string {
	head, _ := m.git("rev-parse", m.pull.from)
	return cmp.Or(m.pull.mergedAt, head)
}

// failure is what the check prints, if it fails.
func (m *mockForge) failure() (string, bool) { return m.git("cat-file", "blob", m.head()+":broken") }

func (m *mockForge) conflicts() bool {
	_, clean := m.git("merge-tree", "--write-tree", m.pull.into, m.head())
	return !clean
}

func (m *mockForge) serveLog(w http.ResponseWriter, _ *http.Request) {
	failure, _ := m.failure()
	w.Header().Set("Content-Type", "text/plain")
	fmt.Fprintf(w, "%s\x1b[31m%s\x1b[m\n", strings.Repeat("installing\n", 5000), failure)
}

func (m *mockForge) open(w http.ResponseWriter, pull *mockPull, describe func() object) {
	if _, pushed := m.git("rev-parse", "--verify", pull.from); !pushed {
		answer(w, http.StatusUnprocessableEntity, object{"message": "Validation Failed"})
		return
	}
	m.pull = pull
	answer(w, http.StatusCreated, describe())
}

func (m *mockForge) routeGitHub(routes *http.ServeMux) {
	const project = "/repos/team/app"
	describe := func() object {
		state := map[bool]string{true: "open", false: "closed"}[m.pull.mergedAt == ""]
		return object{
			"number": 7, "html_url": "http://github.localhost/team/app/pull/7", "title": m.pull.title, "state": state,
			"draft": m.pull.draft, "merged": m.pull.mergedAt != "", "mergeable": !m.conflicts(),
			"head": object{"ref": m.pull.from, "sha": m.head()}, "base": object{"ref": m.pull.into},
		}
	}
	routes.HandleFunc("GET "+project+"/pulls", func(w http.ResponseWriter, r *http.Request) {
		found := []object{}
		if m.pull != nil && m.pull.mergedAt == "" && r.URL.Query().Get("head") == "team:"+m.pull.from {
			found = append(found, describe())
		}
		answer(w, http.StatusOK, found)
	})
	routes.HandleFunc("POST "+project+"/pulls", func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Head, Base, Title, Body string
			Draft                   bool
		}
		_ = json.NewDecoder(r.Body).Decode(&body)
		m.open(w, &mockPull{from: strings.TrimPrefix(body.Head, "team:"), into: body.Base, title: body.Title, body: body.Body, draft: body.Draft}, describe)
	})
	routes.HandleFunc("GET "+project+"/pulls/7", func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, describe()) })
	routes.HandleFunc("GET "+project+"/commits/{sha}/check-runs", func(w http.ResponseWriter, r *http.Request) {
		var runs []object
		for i, name := range []string{"lint", "build", "test"} {
			conclusion := "success"
			if _, fails := m.failure(); fails && name == "test" {
				conclusion = "failure"
			}
			runs = append(runs, object{
				"id": 40 + i, "name": name, "status": "completed", "conclusion": conclusion,
				"app": object{"slug": "github-actions"}, "output": object{"title": nil, "summary": nil, "text": nil},
			})
		}
		answer(w, http.StatusOK, object{"total_count": len(runs), "check_runs": paged(w, r, runs)})
	})
	routes.HandleFunc("GET "+project+"/commits/{sha}/status", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{"state": "pending", "total_count": 0, "statuses": []object{}})
	})
	routes.Handle("GET "+project+"/actions/jobs/42/logs", http.RedirectHandler("/stored-log", http.StatusFound))
	routes.HandleFunc("GET /stored-log", m.serveLog)
	routes.HandleFunc("GET "+project+"/pulls/7/reviews", func(w http.ResponseWriter, r *http.Request) {
		if len(m.comments) == 0 {
			answer(w, http.StatusOK, []object{})
			return
		}
		answer(w, http.StatusOK, paged(w, r, []object{
			{"node_id": "R1", "state": "CHANGES_REQUESTED", "body": "an old objection", "user": object{"login": "maintainer"}},
			{"node_id": "R2", "state": "COMMENTED", "body": "a remark", "user": nil},
			{"node_id": "R3", "state": "APPROVED", "body": "", "user": object{"login": "maintainer"}},
		}))
	})
	routes.HandleFunc("GET "+project+"/collaborators/{name}/permission", func(w http.ResponseWriter, r *http.Request) {
		if permission, ok := map[string]string{"maintainer": "write", "reader": "read"}[r.PathValue("name")]; ok {
			answer(w, http.StatusOK, object{"permission": permission})
		} else {
			refuse(w, r, http.StatusNotFound)
		}
	})
	routes.HandleFunc("POST /graphql", func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Variables struct{ EndCursor string } }
		_ = json.NewDecoder(r.Body).Decode(&body)
		from, _ := strconv.Atoi(body.Variables.EndCursor)
		threads := []object{}
		for i := from; i < min(from+2, len(m.comments)); i++ {
			comment := object{"id": fmt.Sprint("C", i), "body": m.comments[i].body, "author": object{"__typename": "User", "login": m.comments[i].author}}
			threads = append(threads, object{"isResolved": m.comments[i].resolved, "path": "file", "line": 1, "comments": object{"nodes": []object{comment}}})
		}
		page := object{"nodes": threads, "pageInfo": object{"hasNextPage": from+2 < len(m.comments), "endCursor": strconv.Itoa(from + 2)}}
		answer(w, http.StatusOK, object{"data": object{"repository": object{"pullRequest": object{"reviewThreads": page}}}})
	})
}

func (m *mockForge) routeGitLab(routes *http.ServeMux) {
	const project = "/api/v4/projects/team%2Fapp"
	describe := func() object {
		_, fails := m.failure()
		return object{
			"iid": 7, "web_url": "http://gitlab.localhost/team/app/-/merge_requests/7", "title": m.pull.title, "draft": m.pull.draft,
			"state": map[bool]string{true: "opened", false: "merged"}[m.pull.mergedAt == ""], "sha": m.head(), "has_conflicts": m.conflicts(),
			"source_branch": m.pull.from, "target_branch": m.pull.into, "source_project_id": 1,
			"head_pipeline": object{"id": 9, "project_id": 1, "sha": m.head(), "ref": m.pull.from, "status": map[bool]string{true: "failed", false: "success"}[fails]},
		}
	}
	routes.HandleFunc("GET /api/v4/user", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{"id": 9, "username": "me"})
	})
	routes.HandleFunc("GET "+project, func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, object{"id": 1}) })
	routes.HandleFunc("GET "+project+"/merge_requests", func(w http.ResponseWriter, r *http.Request) {
		found := []object{{"iid": 3, "source_project_id": 55}, {"iid": 4, "source_project_id": 56}} // from forks
		if m.pull != nil && m.pull.mergedAt == "" && r.URL.Query().Get("source_branch") == m.pull.from {
			found = append(found, describe())
		}
		answer(w, http.StatusOK, paged(w, r, found))
	})
	routes.HandleFunc("POST "+project+"/merge_requests", func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			From               string `json:"source_branch"`
			Into               string `json:"target_branch"`
			Title, Description string
		}
		_ = json.NewDecoder(r.Body).Decode(&body)
		title, draft := strings.CutPrefix(body.Title, "Draft: ")
		m.open(w, &mockPull{from: body.From, into: body.Into, title: title, body: body.Description, draft: draft}, describe)
	})
	routes.HandleFunc("GET "+project+"/merge_requests/7", func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, describe()) })
	routes.HandleFunc("GET /api/v4/projects/1/pipelines/9/jobs", func(w http.ResponseWriter, r *http.Request) {
		answer(w, http.StatusOK, paged(w, r, []object{
			{"id": 40, "name": "lint", "allow_failure": true}, {"id": 41, "name": "audit", "allow_failure": true},
			{"id": 42, "name": "test", "allow_failure": false, "failure_reason": "script_failure"},
		}))
	})
	routes.HandleFunc("GET /api/v4/projects/1/jobs/42/trace", m.serveLog)
	routes.HandleFunc("GET "+project+"/merge_requests/7/discussions", func(w http.ResponseWriter, r *http.Request) {
		discussions := []object{{"notes": []object{{"id": 99, "body": "added 1 commit", "system": true, "resolvable": false}}}}
		for i, comment := range m.comments {
			discussions = append(discussions, object{"notes": []object{{
				"id": i, "body": comment.body, "resolvable": true, "resolved": comment.resolved,
				"author":   object{"id": slices.Index(mockAccounts, comment.author), "username": comment.author},
				"position": object{"new_path": "file", "new_line": 1},
			}}})
		}
		answer(w, http.StatusOK, paged(w, r, discussions))
	})
	routes.HandleFunc("GET "+project+"/members/all/{id}", func(w http.ResponseWriter, r *http.Request) {
		if level, ok := map[string]int{"0": 40, "1": 20}[r.PathValue("id")]; ok {
			answer(w, http.StatusOK, object{"access_level": level})
		} else {
			refuse(w, r, http.StatusNotFound)
		}
	})
}
