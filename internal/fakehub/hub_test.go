package fakehub_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/fakehub"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// start returns a hub with pull request 1, from a clone's branch "topic".
func start(t *testing.T) (*fakehub.Hub, *gittest.Repo) {
	t.Helper()
	hub, err := fakehub.Start(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = hub.Close() })
	repo := gittest.New(t, gittest.Files{"state": "start"})
	repo.Commit("Break", gittest.Files{"state": "failure"})
	repo.Git("push", hub.URL(), "HEAD^:refs/heads/main", "HEAD:refs/heads/topic")
	hub.As("developer").OpenPull(fakehub.Pull{Head: "topic"})
	return hub, repo
}

// send makes a request with the token, and returns its status. As a careless
// client would, it keeps the token when it is redirected.
func send(t *testing.T, hub *fakehub.Hub, method, path, body string) int {
	t.Helper()
	address := strings.Replace(strings.TrimSuffix(hub.URL(), ".git"), "/"+fakehub.Owner, "/api/v3/repos/"+fakehub.Owner, 1)
	request, err := http.NewRequestWithContext(t.Context(), method, address+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+fakehub.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestCallbacksSeeEachHeadAndEachWrite(t *testing.T) {
	hub, repo := start(t)
	events := make(chan string, 10)
	hub.Configure(func(s *fakehub.Settings) {
		s.CI = func(pull fakehub.Pull) []fakehub.Check {
			events <- "CI " + hub.File(pull.Commit, "state")
			return nil
		}
		s.AfterWrite = func(request fakehub.Request) {
			events <- request.Line + " " + strings.Repeat("post", len(hub.Pull(1).Posts))
		}
	})
	repo.Commit("Fix", gittest.Files{"state": "success"})
	repo.Git("push", hub.URL(), "HEAD:refs/heads/topic")
	repo.Git("fetch", hub.URL(), "refs/pull/1/head")
	send(t, hub, "GET", "/pulls/1", "")
	send(t, hub, "POST", "/issues/9/comments", `{"body": "Refused."}`)
	send(t, hub, "POST", "/issues/1/comments", `{"body": "Hello."}`)
	hub.Configure(func(s *fakehub.Settings) { s.CI, s.AfterWrite = nil, nil })
	close(events)
	var seen []string
	for event := range events {
		seen = append(seen, event)
	}
	if diff := cmp.Diff([]string{"CI failure", "CI success", "git push ", "POST /issues/1/comments post"}, seen); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}

	repo.Git("push", hub.URL(), "HEAD:refs/heads/main")
	if state := hub.Pull(1).State; state != github.StateMerged {
		t.Errorf("after its head was pushed to the base, the pull request is %s", state)
	}
}

func TestRefusalsThatTheClientMustAvoid(t *testing.T) {
	hub, _ := start(t)
	hub.Configure(func(s *fakehub.Settings) { s.Ruleset = &fakehub.Rules{MergeQueue: true} })
	for _, c := range []struct {
		method, path, body string
		want               int
	}{
		{"POST", "/pulls", `{"head": "topic", "base": "main"}`, 422},
		{"POST", "/pulls/1/reviews", `{"event": "APPROVE"}`, 422},
		{"POST", "/pulls/1/reviews", `{"event": "COMMENT", "comments": [{"path": "state", "line": 2}]}`, 422},
		{"POST", "/issues/1/comments", `{"body": "` + strings.Repeat("x", 65537) + `"}`, 422},
		{"PUT", "/pulls/1/merge", `{}`, 405},
	} {
		if status := send(t, hub, c.method, c.path, c.body); status != c.want {
			t.Errorf("%s %s %.60s: status = %d, want %d", c.method, c.path, c.body, status, c.want)
		}
	}
}

func TestErrReportsWhatShouldNeverHappen(t *testing.T) {
	hub, _ := start(t)
	if err := hub.Err(); err != nil {
		t.Fatal(err)
	}
	run := hub.Report(hub.Pull(1).Commit, fakehub.Check{Name: "test", Result: fakehub.Failure, Log: "x"})
	send(t, hub, "GET", fmt.Sprintf("/actions/jobs/%d/logs", run+1), "") // A job takes the id after its run's.
	send(t, hub, "GET", "/releases", "")
	hub.As("reviewer").Comment(9, "Hello.")
	for _, want := range []string{"a token was sent to the host of the logs", "releases is not served", "there is no #9"} {
		if err := hub.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Err = %v, want %q in it", err, want)
		}
	}
}
