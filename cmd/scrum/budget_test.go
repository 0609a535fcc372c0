package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents/agenttest"
	"github.com/scrum-cli/scrum/gitops/gittest"
	"github.com/scrum-cli/scrum/sprints"
)

// endlessAtFirst never ends its first turn, so the story lands only if the conversation is resumed.
func endlessAtFirst(c agenttest.Conversation) agenttest.Step {
	if strings.Contains(c.Latest, "You were stopped at a spending limit") && asksImplementer(c) {
		return implementing(c)
	}
	return agenttest.Shell(fmt.Sprintf("echo begun > src/draft.txt; echo %d; sleep 0.3", len(c.Results)))
}

func (s *stage) wantLandedWithItsDraft(t *testing.T, stdout, stderr string) {
	t.Helper()
	if !strings.Contains(stdout, closedOneStory) || strings.Contains(stderr, "attempt 2") {
		t.Errorf("the story did not land in its first attempt:\n%s%s", stderr, stdout)
	}
	if draft := gittest.Open(t, s.path("repo")).Git("show", "v-sprint-1-close:src/draft.txt"); draft != "begun" {
		t.Errorf("the work from before the stop is %q", draft)
	}
}

func TestRealCodexEndedAtTheBudgetGoesOnInItsConversation(t *testing.T) {
	t.Parallel()
	// Each reply costs $1.20.
	s := newStage(t, "roles: {implementer: codex}", "prices: {codex: {input: 1000, output: 0, cache_read: 0}}")
	s.putOnPath(t, sprints.Codex, endlessAtFirst)

	stdout, stderr := s.scrum(t, 1, "run", "--max-budget-usd", "4", "Print US-1")
	if !strings.Contains(stdout, "cause=budget-exceeded") || !strings.Contains(stderr, "implementer over-limit: ended because the budget is used up") {
		t.Fatalf("the call was not ended at the budget:\n%s%s", stderr, stdout)
	}

	stdout, stderr = s.scrum(t, 0, "resume", "--max-budget-usd", "20")
	s.wantLandedWithItsDraft(t, stdout, stderr)
}

func TestRealClaudeStoppedAtItsShareGoesOnInItsConversation(t *testing.T) {
	t.Parallel()
	// The argument stands in for a share, which takes hundreds of replies to spend.
	s := newStage(t, "roles: {implementer: thrifty}")
	repo := gittest.Open(t, s.path("repo"))
	config := strings.Replace(repo.Git("show", "HEAD:.scrum/config.yaml"), "agents: {", "agents: {thrifty: {cli: claude, args: [--max-budget-usd=0.02]}, ", 1)
	repo.Commit("Add an agent", gittest.Files{".scrum/config.yaml": config + "\n"})
	s.putOnPath(t, sprints.Claude, endlessAtFirst)

	stdout, stderr := s.scrum(t, 0, "Print US-1")

	if !strings.Contains(stderr, "implementer over-limit") {
		t.Errorf("the call was not stopped:\n%s", stderr)
	}
	s.wantLandedWithItsDraft(t, stdout, stderr)
}
