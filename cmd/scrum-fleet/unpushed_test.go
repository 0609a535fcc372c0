package main

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// wantPrivate fails if the remote has the commit.
func (s *stage) wantPrivate(commit string) {
	s.Helper()
	if strings.Contains(s.git("origin.git", "cat-file", "--batch-all-objects", "--batch-check"), commit) {
		s.Fatal("the user's commit is on the remote")
	}
}

func (s *stage) commitDraft() string {
	s.write(gittest.Files{"repo/draft.txt": "private\n"})
	s.git("repo", "add", "draft.txt")
	s.git("repo", "commit", "--quiet", "--message=My draft")
	return s.git("repo", "rev-parse", "HEAD")
}

func TestUnpushedCommitsArePublishedOnlyWithApproval(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	s.startWorker("w1")
	draft := s.commitDraft()
	for _, command := range [][]string{{"run", "--backlog", s.stories(1)}, {"init", "named"}, {"master-plan", "q2", "--features", "auth"}, {"doctor"}} {
		contains(t, s.scrum(1, command...), "the fleet would publish 1 unpushed commit on origin")
		s.wantPrivate(draft)
	}
	if calls := s.read("calls/log"); calls != "" {
		t.Errorf("agents were called:\n%s", calls)
	}

	// What a sprint made on the fleet is not the user's, also once its refs there are gone.
	s.scrum(0, "run", "--base", "HEAD~1", "--backlog", s.stories(1))
	s.scrum(0, "fork", "--new", "next", "--goal", "Print more")
	s.wantPrivate(draft)

	config := "repo/.scrum/config.yaml"
	s.write(gittest.Files{config: strings.Replace(s.read(config), "fleet: {", "fleet: {publish_unpushed: true, ", 1)})
	s.scrum(0, "init", "named")
	s.git("origin.git", "cat-file", "-e", draft)
}

func TestOpenSprintPublishesNoUnpushedCommit(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	s.startWorker("w1")
	s.scrum(0, "run", "--plan-only", "--backlog", s.stories(1), "Print")
	s.git("repo", "switch", "--quiet", "sprint-1-print")
	draft := s.commitDraft()
	s.git("repo", "switch", "--quiet", "main")
	contains(t, s.scrum(1, "resume", "--adopt"), "1 unpushed commit")
	s.wantPrivate(draft)

	// Nor does one that began on this machine.
	s.scrum(0, "abort")
	draft = s.commitDraft()
	config := "repo/.scrum/config.yaml"
	withFleet := s.read(config)
	local, _, _ := strings.Cut(withFleet, "fleet: {")
	s.write(gittest.Files{config: local})
	s.scrum(0, "run", "--plan-only", "--backlog", s.stories(1), "Print")
	s.write(gittest.Files{config: withFleet})
	contains(t, s.scrum(1, "resume", "--reload-config"), "1 unpushed commit")
	s.wantPrivate(draft)

	s.git("repo", "push", "--quiet", "origin", "main")
	s.scrum(0, "resume")
}
