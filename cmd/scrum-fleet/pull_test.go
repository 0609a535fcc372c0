package main

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/fakehub"
	"github.com/scrum-cli/scrum/internal/fakehub/hubtest"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestPullRequestIsFixedFromAnotherClone(t *testing.T) {
	t.Parallel()
	s := newStage(t, "", "pr: {poll: 50ms, grace: 1ms}")
	hub := hubtest.Start(t)
	hub.Configure(func(settings *fakehub.Settings) { settings.Ruleset = &fakehub.Rules{Approvals: 1} })
	s.env = hub.Environ()
	s.git("repo", "push", "--quiet", hub.Dir(), "main")
	s.git("repo", "remote", "set-url", "origin", hub.URL())
	s.git(".", "clone", "--quiet", hub.URL(), "w1")
	s.startWorker("w1")
	leavesNoJobs := func(when string) {
		t.Helper()
		if refs := gittest.Git(t, hub.Dir(), "for-each-ref", "refs/scrum-fleet"); refs != "" {
			t.Errorf("%s, the remote still has:\n%s", when, refs)
		}
	}

	contains(t, s.scrum(0, "run", "--backlog", s.stories(1), "--pr", "--once"), "cause=pr-waiting")
	leavesNoJobs("while the pull request waits")

	// As in CI, the next driver has a clone of its own. It meets a review, and a base that conflicts.
	hub.As("reviewer").Review(1, github.ReviewChangesRequested, "Rename it.")
	hub.As("maintainer").Push("main", "Claim the name", map[string]string{"src/US-1.sh": "echo theirs\n"})
	s.write(gittest.Files{"agent/implementer:BASE-1": `git merge -q --no-edit -X theirs "$(incoming)" >&2 && git checkout -q HEAD^ -- src && commit && claim`})
	s.git(".", "clone", "--quiet", hub.URL(), "ci")
	contains(t, s.start("ci", "scrum", "pr", "fix", "1", "--once").ends(0), "cause=pr-waiting")
	contains(t, s.read("calls/log"), "end pr-triage@1", "end implementer:US-1@2", "end implementer:BASE-1@1")
	leavesNoJobs("after the fix")

	hub.As("reviewer").Review(1, github.ReviewApproved, "Good now.")
	contains(t, s.start("ci", "scrum", "resume", "--merge").ends(0), "/pull/1 is merged", "RESULT_scrum=SPRINT_CLOSED")
	if merged := hub.File(hub.Ref("refs/heads/main"), "src/US-1.sh"); !strings.Contains(merged, "take 2") {
		t.Errorf("main has:\n%s", merged)
	}
	leavesNoJobs("after the close")
}
