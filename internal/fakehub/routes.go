package fakehub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
)

const (
	repoPath  = "/repos/{owner}/{repo}"
	pullPath  = repoPath + "/pulls/{pull_number}"
	issuePath = repoPath + "/issues/{issue_number}"
)

// routes are spelled as in GitHub's OpenAPI description.
var routes = map[string]func(*Hub, call) answer{
	"GET /user":                                                (*Hub).getUser,
	"GET " + repoPath:                                          (*Hub).getRepository,
	"GET " + repoPath + "/branches/{branch}":                   (*Hub).getBranch,
	"GET " + repoPath + "/rules/branches/{branch}":             (*Hub).listRules,
	"GET " + repoPath + "/collaborators/{username}/permission": (*Hub).getPermission,

	"GET " + repoPath + "/commits/{ref}/check-runs":              (*Hub).listCheckRuns,
	"GET " + repoPath + "/commits/{ref}/status":                  (*Hub).listStatuses,
	"GET " + repoPath + "/check-runs/{check_run_id}/annotations": (*Hub).listAnnotations,
	"GET " + repoPath + "/actions/runs":                          (*Hub).listWorkflowRuns,
	"GET " + repoPath + "/actions/jobs/{job_id}/logs":            (*Hub).redirectToLog,

	"GET " + repoPath + "/pulls":                          (*Hub).listPulls,
	"POST " + repoPath + "/pulls":                         (*Hub).createPull,
	"GET " + pullPath:                                     (*Hub).getPull,
	"PATCH " + pullPath:                                   (*Hub).editPull,
	"PUT " + pullPath + "/merge":                          (*Hub).mergePull,
	"GET " + pullPath + "/files":                          (*Hub).listFiles,
	"POST " + pullPath + "/requested_reviewers":           (*Hub).requestReviewers,
	"GET " + pullPath + "/reviews":                        listPosts(github.KindReview),
	"POST " + pullPath + "/reviews":                       (*Hub).createReview,
	"GET " + pullPath + "/comments":                       listPosts(github.KindInline),
	"POST " + pullPath + "/comments/{comment_id}/replies": (*Hub).createReply,
	"GET " + issuePath:                                    (*Hub).getIssue,
	"GET " + issuePath + "/comments":                      listPosts(github.KindComment),
	"POST " + issuePath + "/comments":                     (*Hub).createComment,
}

// Routes returns the REST operations that the hub serves, as in "GET /user".
func Routes() []string { return slices.Sorted(maps.Keys(routes)) }

// call is a request to the API.
type call struct {
	*http.Request
	// header is the reply's.
	header http.Header
	// item is the pull request or issue that the path names.
	item *item
	raw  []byte
	in   input
}

// input has the fields of every body that the REST API takes.
type input struct {
	Title, Head, Base, Body, Event string
	SHA                            gitops.Hash
	Method                         github.MergeMethod `json:"merge_method"`
	Commit                         gitops.Hash        `json:"commit_id"`
	Comments                       []github.Note
	State                          github.State
	Reviewers                      []string
}

type answer struct {
	status int
	body   any
}

var notFound = refuse(http.StatusNotFound, "Not Found")

func ok(body any) answer      { return answer{http.StatusOK, body} }
func created(body any) answer { return answer{http.StatusCreated, body} }

func refuse(status int, message string) answer {
	return answer{status, object{"message": message, "documentation_url": "https://docs.github.com/rest"}}
}

// invalid is a 422. Its causes are objects for some operations, and strings for others.
func invalid(cause any) answer {
	return answer{http.StatusUnprocessableEntity, object{"message": "Validation Failed", "documentation_url": "https://docs.github.com/rest", "errors": []any{cause}}}
}

func (a answer) write(w http.ResponseWriter) {
	if a.body == nil {
		w.WriteHeader(a.status)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(a.status)
	_ = json.NewEncoder(w).Encode(a.body)
}

// endpoint makes the refusals that all operations share.
func (h *Hub) endpoint(route func(*Hub, call) answer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := call{Request: r, header: w.Header()}
		c.raw, _ = io.ReadAll(r.Body)
		named := r.PathValue("pull_number") + r.PathValue("issue_number")
		number, _ := strconv.Atoi(named)
		c.item = h.find(number)
		elsewhere := r.PathValue("owner") != "" && !strings.EqualFold(r.PathValue("owner")+"/"+r.PathValue("repo"), Owner+"/"+Name)
		switch {
		case r.Header.Get("Authorization") != "Bearer "+Token:
			refuse(http.StatusUnauthorized, "Bad credentials").write(w)
		case elsewhere, named != "" && c.item == nil, r.PathValue("pull_number") != "" && c.item.Head == "":
			notFound.write(w)
		case len(c.raw) > 0 && json.Unmarshal(c.raw, &c.in) != nil:
			refuse(http.StatusBadRequest, "Problems parsing JSON").write(w)
		case utf8.RuneCountInString(c.in.Body) > 65536:
			refuse(http.StatusUnprocessableEntity, "body is too long (maximum is 65536 characters)").write(w)
		default:
			route(h, c).write(w)
		}
	})
}

// page returns the part of a list that was asked for, and links to the next.
func page(c call, all []object) []object {
	query := c.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, _ := strconv.Atoi(query.Get("page"))
	size, number = min(cmp.Or(max(size, 0), 30), 100), max(number, 1)
	if len(all) > number*size {
		query.Set("page", strconv.Itoa(number+1))
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.Path, query.Encode()))
	}
	return append([]object{}, all[min((number-1)*size, len(all)):min(number*size, len(all))]...)
}
