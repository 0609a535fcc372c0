package github_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/fakehub"
	"github.com/scrum-cli/scrum/internal/fakehub/hubtest"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

type files = map[string]string

const topic = "team/topic#1"

var newPull = github.NewPull{Key: "pull", Head: topic, Base: "main", Title: "Change line 20", Body: "Why."}

// world is a hub with a branch that changes line 20 of app.txt, and a client.
type world struct {
	*fakehub.Hub
	t      *testing.T
	client *github.Client
	head   gitops.Hash
	waits  []github.Wait
}

// app returns forty lines, of which the twentieth is the one given.
func app(twentieth string) files {
	var text strings.Builder
	for line := 1; line <= 40; line++ {
		fmt.Fprintf(&text, "line %d\n", line)
	}
	return files{"app.txt": strings.Replace(text.String(), "line 20", twentieth, 1)}
}

func newWorld(t *testing.T, changes ...func(*fakehub.Settings)) *world {
	t.Helper()
	w := &world{Hub: hubtest.Start(t), t: t}
	for _, entry := range w.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	for _, change := range changes {
		w.Configure(change)
	}
	w.As("maintainer").Push("main", "Start", app("line 20"))
	w.push("changed")
	w.connect()
	return w
}

// withPull is newWorld with pull request 1 open.
func withPull(t *testing.T, changes ...func(*fakehub.Settings)) *world {
	t.Helper()
	w := newWorld(t, changes...)
	got(w.client.EnsurePull(t.Context(), newPull))
	return w
}

func (w *world) repo() github.Repo { return got(github.ParseRemote(w.t.Context(), w.URL())) }

// connect makes a new client, as a driver does after a crash.
func (w *world) connect() {
	w.client = got(github.Connect(w.t.Context(), w.repo(), github.Options{
		Bots: []string{"Helper"}, OnWait: func(wait github.Wait) { w.waits = append(w.waits, wait) },
	}))
}

func (w *world) push(twentieth string) {
	w.head = w.As("developer").Push(topic, "Change", app(twentieth))
}

func (w *world) snapshot() github.Snapshot { return got(w.client.Snapshot(w.t.Context(), 1)) }

// served counts the requests whose line holds the text.
func (w *world) served(text string) (count int) {
	for _, request := range w.Requests() {
		if strings.Contains(request.Line, text) {
			count++
		}
	}
	return count
}

func ruleset(rules fakehub.Rules) func(*fakehub.Settings) {
	return func(s *fakehub.Settings) { s.Ruleset = &rules }
}

func protection(rules fakehub.Rules) func(*fakehub.Settings) {
	return func(s *fakehub.Settings) { s.Protection = &rules }
}

func login(name string) func(*fakehub.Settings) {
	return func(s *fakehub.Settings) { s.Login = name }
}

// got unwraps a call that is not expected to fail.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func each[T, U any](items []T, pick func(T) U) (picked []U) {
	for _, item := range items {
		picked = append(picked, pick(item))
	}
	return picked
}

func wantEqual[T any](t *testing.T, what string, have, want T) {
	t.Helper()
	if diff := cmp.Diff(want, have, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(github.PullRequest{}, github.Check{})); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantErrorIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("error = %v, want %v", err, want)
	}
}

// wantMessage checks that err is one line that holds all the phrases.
func wantMessage(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil || strings.Contains(err.Error(), "\n") {
		t.Fatalf("error = %v, want one line with %q", err, phrases)
	}
	wantText(t, err.Error(), phrases...)
}

func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}

func wantNoText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("want no %q in:\n%s", phrase, text)
		}
	}
}
