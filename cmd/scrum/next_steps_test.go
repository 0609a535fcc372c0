package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// stoppage is a way to stop a sprint, and the next step that a user then takes.
type stoppage struct {
	cause, reason string
	config        []string
	// agent holds the overrides that bring the stop about, by call.
	agent gittest.Files
	// before is a shell command that runs before the sprint, and meanwhile one that the user runs beside it.
	before, meanwhile string
	// fix is what the user does by hand, as a shell command.
	fix string
	// way picks one of the printed commands by a part of it.
	way string
}

const (
	userInput = "user-input-needed"
	sprintRef = "sprint-1-print-it"
)

var stoppages = []stoppage{
	{
		cause: "needs-clarification", reason: userInput, way: `"<text>"`,
		agent: gittest.Files{"product-owner@1": "say 'Which?' RESULT_product-owner=NEEDS_CLARIFICATION"},
	},
	{
		cause: "needs-descope", reason: userInput, way: `"<text>"`,
		agent: gittest.Files{"product-owner@1": "say 'Too much.' RESULT_product-owner=NEEDS_DESCOPE"},
	},
	{
		cause: "panel-escalated", reason: userInput, way: "--accept",
		agent: gittest.Files{"security-verifier": "say 'RESULT_security-verifier=FAIL confidence=0.95'"},
	},
	{
		cause: "high-risk", reason: userInput, way: "--accept",
		agent: gittest.Files{"tech-lead": "say 'It drops a table.' RESULT_tech-lead=BLOCKED_HIGH_RISK"},
	},
	{
		cause: "story-blocked", reason: userInput, way: "--retry",
		agent: gittest.Files{"implementer@1": `claim BLOCKED '  reason="no key"'`},
	},
	{
		cause: "iteration-exhausted", reason: userInput, way: "--retry",
		config: []string{"max_attempts: 1"}, agent: gittest.Files{"implementer@1": "claim"},
	},
	{
		cause: "no-verdict", reason: "inconclusive", way: "scrum resume",
		agent: gittest.Files{"critic": `[ $n -gt 3 ] || say 'Next I will'`},
	},
	{
		cause: "could-not-rule", reason: "inconclusive", way: `"<text>"`,
		agent: gittest.Files{"verifier@1": "say 'No database.' RESULT_verifier=INCONCLUSIVE"},
	},
	{
		cause: "agent-failed", reason: userInput, way: "scrum resume",
		agent: gittest.Files{"implementer": `[ $n -gt 3 ] || exit 1`},
	},
	{
		cause: "budget-exceeded", reason: userInput, way: "--max-budget-usd",
		config: []string{"budget: {usd: 3}"},
	},
	{
		cause: "phase-timeout", reason: userInput, way: "--reload-config",
		config: []string{"timeouts: {phase: 1ms}"}, fix: "git show HEAD:.scrum/config.yaml | sed s/1ms/1h/ >.scrum/config.yaml",
	},
	{
		cause: "branch-moved", reason: userInput, way: "--restore",
		agent: gittest.Files{"sprint-auditor@1": `git -C "$WORK/repo" branch -f ` + sprintRef + " main"},
	},
	{
		cause: "branch-checked-out", reason: userInput, way: "scrum resume", fix: "git switch -q --detach",
		agent: gittest.Files{"critic": `git -C "$WORK/repo" switch -q ` + sprintRef},
	},
	{
		cause: "paused", reason: userInput, way: "scrum resume",
		meanwhile: `until [ -e "$WORK/calls/sprint-auditor@1" ]; do sleep 0.05; done; scrum pause; : >"$WORK/paused"`,
		agent:     gittest.Files{"sprint-auditor": `await "$WORK/paused"`},
	},
	{
		cause: "interrupted", reason: userInput, way: "scrum resume",
		agent: gittest.Files{"verifier@1": `kill -INT "$(cat "$WORK/driver")"; await "$WORK/never"`},
	},
	{
		cause: "approval-required", reason: userInput, way: "scrum approve",
		config: []string{"trust: L3"},
	},
	{
		cause: "quality-gate-fail", reason: userInput, way: "--reload-config",
		config: []string{"gates: {size: {command: echo 7, max: 6}}"}, fix: "git show HEAD:.scrum/config.yaml | sed 's/max: 6/max: 7/' >.scrum/config.yaml",
	},
	{
		cause: "base-red", reason: userInput, way: `--fix-base "<goal>"`,
		before: "echo echo bye >src/hello.sh && git commit -qam Break",
		agent:  gittest.Files{"implementer": "echo echo hello >src/hello.sh"},
	},
}

func TestEveryStopHasANextStep(t *testing.T) {
	t.Parallel()
	for i, stop := range stoppages {
		t.Run(stop.cause, func(t *testing.T) {
			gittest.Sample(t, i, 4)
			t.Parallel()
			s := newStage(t, stop.config...)
			gittest.Write(t, s.path("agent"), stop.agent)
			s.typeIn(t, 0, stop.before)
			out := s.typeIn(t, 1, "(:; "+stop.meanwhile+`) >/dev/null & echo $$ >"$WORK/driver"; exec scrum "Print it"`)
			if last := "\nRESULT_scrum=BLOCKED reason=" + stop.reason + " cause=" + stop.cause + "\n"; !strings.HasSuffix(out, last) {
				t.Fatalf("the output should end with %q:\n%s", last, out)
			}

			s.typeIn(t, 0, stop.fix)
			out = s.typeIn(t, 0, printedWay(t, out, stop.way))
			if _, next, answered := strings.Cut(out, "To carry on: "); answered {
				out = s.typeIn(t, 0, next)
			}
			if !strings.Contains(out, "RESULT_scrum=SPRINT_CLOSED N=1 stories=1/1 audit=PASS ") {
				t.Errorf("the sprint did not close:\n%s", out)
			}
		})
	}
}

// printedWay returns what the output tells the user to type, with its blanks filled in.
func printedWay(t *testing.T, out, way string) string {
	t.Helper()
	for _, offer := range regexp.MustCompile(`(?m)^  (scrum .*?) +# `).FindAllStringSubmatch(out, -1) {
		if command, _, _ := strings.Cut(offer[1], " ["); strings.Contains(command, way) {
			return strings.NewReplacer("<goal>", "Print it", "<text>", "Keep it simple.").Replace(command)
		}
	}
	t.Fatalf("no next step with %s is printed:\n%s", way, out)
	return ""
}

// typeIn runs a shell command in the project, which must exit with the code, and returns its stdout.
func (s *stage) typeIn(t *testing.T, code int, command string) string {
	t.Helper()
	var progress strings.Builder
	shell := s.command("sh", "-c", command)
	shell.Stderr = &progress
	out, err := shell.Output()
	if shell.ProcessState.ExitCode() != code {
		t.Fatalf("%s: %v, want exit status %d\n%s%s", command, err, code, &progress, out)
	}
	return string(out)
}
