package main

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/scrum-cli/scrum/internal/fakehub"
	"github.com/scrum-cli/scrum/internal/gittest"
)

// pullStoppage is a way for GitHub to stop a sprint, and the next step that a user then takes.
type pullStoppage struct {
	name, cause string
	// ci is the check of each head.
	ci fakehub.Check
	// meanwhile happens as the driver first reads its pull request.
	meanwhile func(*testing.T, *stage, *fakehub.Hub)
	// fix is what the user does on GitHub.
	fix func(*fakehub.Hub)
	way string
}

var (
	green       = fakehub.Check{Name: "test", Result: fakehub.Success}
	rerunsGreen = func(hub *fakehub.Hub) { hub.Report(hub.Pull(1).Commit, green) }
	getsClosed  = func(_ *testing.T, _ *stage, hub *fakehub.Hub) { hub.As("maintainer").Close(1) }
)

var pullStoppages = []pullStoppage{
	{
		cause: "pr-waiting", way: "scrum resume",
		ci: fakehub.Check{Name: "test", Result: fakehub.Running}, fix: rerunsGreen,
	},
	{
		cause: "pr-needs-user", way: "scrum resume",
		ci: fakehub.Check{Name: "test", Result: fakehub.Failure, Log: "the mirror is down"}, fix: rerunsGreen,
		meanwhile: func(t *testing.T, s *stage, _ *fakehub.Hub) {
			gittest.Write(t, s.dir, gittest.Files{"agent/pr-triage": "say '- REPLY: F1 — The mirror was down.' RESULT_pr-triage=DONE"})
		},
	},
	{
		cause: "pr-closed", name: "-reopened", way: "scrum resume",
		ci: green, meanwhile: getsClosed, fix: func(hub *fakehub.Hub) { hub.As("maintainer").Reopen(1) },
	},
	{
		cause: "pr-closed", name: "-withdrawn", way: "--pr=off",
		ci: green, meanwhile: getsClosed,
	},
	{
		cause: "driven-elsewhere", way: "scrum resume", ci: green,
		meanwhile: func(t *testing.T, s *stage, hub *fakehub.Hub) {
			other := s.command("sh", "-c", `git clone -q "$0" ../other && cd ../other && scrum sync && scrum resume`, hub.URL())
			if out, err := other.CombinedOutput(); err != nil {
				t.Errorf("the other clone: %v\n%s", err, out)
			}
		},
	},
}

func TestEveryPullStopHasANextStep(t *testing.T) {
	t.Parallel()
	for i, stop := range pullStoppages {
		t.Run(stop.cause+stop.name, func(t *testing.T) {
			gittest.Sample(t, i, 5)
			t.Parallel()
			s := newStage(t, "pr: {poll: 50ms, grace: 1ms, wait: 1ms}")
			hub := s.addHub(t)
			var happened atomic.Bool
			hub.Configure(func(settings *fakehub.Settings) {
				settings.CI = func(fakehub.Pull) []fakehub.Check { return []fakehub.Check{stop.ci} }
				settings.Before = func(line string) {
					if stop.meanwhile != nil && line == "GET /pulls/1" && !happened.Swap(true) {
						stop.meanwhile(t, s, hub)
					}
				}
			})
			out := s.typeIn(t, 1, `scrum "Print it" --pr`)
			if last := "\nRESULT_scrum=BLOCKED reason=" + userInput + " cause=" + stop.cause + "\n"; !strings.HasSuffix(out, last) {
				t.Fatalf("the output should end with %q:\n%s", last, out)
			}

			if stop.fix != nil {
				stop.fix(hub)
			}
			if out = s.typeIn(t, 0, printedWay(t, out, stop.way)); !strings.Contains(out, "RESULT_scrum=SPRINT_CLOSED N=1 stories=1/1 audit=PASS ") {
				t.Errorf("the sprint did not close:\n%s", out)
			}
			s.typeIn(t, 0, "scrum verify")
			if pulls := hub.Pulls(); len(pulls) != 1 {
				t.Errorf("there are %d pull requests", len(pulls))
			}
		})
	}
}
