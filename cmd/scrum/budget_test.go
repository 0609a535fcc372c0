package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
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
	if draft := gittest.Open(t, s.path("repo")).Git("show", "scrum/sprint-1-close:src/draft.txt"); draft != "begun" {
		t.Errorf("the work from before the stop is %q", draft)
	}
}

// These two are metered from their own logs, which they write in the sandbox.
func TestRealCallEndedAtTheBudgetGoesOnInItsConversation(t *testing.T) {
	t.Parallel()
	measured := regexp.MustCompile(`implementer over-limit: ended because the budget is used up \(\$[\d.]+\)`)
	for _, agent := range []realAgent{{"codex", config.Codex, "{cli: codex}"}, {"gemini", config.Gemini, "{cli: gemini}"}} {
		t.Run(agent.name, func(t *testing.T) {
			// Each reply costs $1.20.
			s := agent.stage(t, roles.Implementer, endlessAtFirst, "prices: {real: {input: 1000, output: 0, cache_read: 0}}")
			s.addSandbox(t)

			stdout, stderr := s.scrum(t, 1, "run", "--max-budget-usd", "4", "Print US-1")
			if !strings.Contains(stdout, "cause=budget-exceeded") || !measured.MatchString(stderr) {
				t.Fatalf("the call was not ended at the budget:\n%s%s", stderr, stdout)
			}

			stdout, stderr = s.scrum(t, 0, "resume", "--max-budget-usd", "20")
			s.wantLandedWithItsDraft(t, stdout, stderr)
		})
	}
}

func TestRealClaudeStoppedAtItsShareGoesOnInItsConversation(t *testing.T) {
	// The argument stands in for a share, which takes hundreds of replies to spend.
	agent := realAgent{"claude", config.Claude, "{cli: claude, args: [--max-budget-usd=0.02]}"}
	s := agent.stage(t, roles.Implementer, endlessAtFirst)

	stdout, stderr := s.scrum(t, 0, "Print US-1")

	if !strings.Contains(stderr, "implementer over-limit") {
		t.Errorf("the call was not stopped:\n%s", stderr)
	}
	s.wantLandedWithItsDraft(t, stdout, stderr)
}
