package templates

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates/data"
)

func TestAnImplementerReadsACriticsFindingOnce(t *testing.T) {
	t.Parallel()
	set, err := New(nil)
	if err != nil {
		t.Fatal(err)
	}
	state := example()
	story := state.Stories[0]
	review := pipeline.Review{
		Role: roles.Critic, Worst: verdicts.High, Report: "- HIGH: it loses a row",
		Findings: []verdicts.Finding{{Severity: verdicts.High, Text: "it loses a row"}},
	}
	rejection := new(review.Rejection(pipeline.StepCritique))
	story.Rounds = []sprints.Round{{Attempted: true, Rejection: rejection}, {}}
	text, err := set.Prompt(NewPrompt(state, story, roles.Implementer, Implement))
	if err != nil || strings.Count(text, "it loses a row") != 1 || !strings.Contains(text, "The critic has a HIGH finding") {
		t.Errorf("want the finding once, as the critic's (%v):\n%s", err, text)
	}
}

func TestALoneStoryIsToldOfNoOthers(t *testing.T) {
	t.Parallel()
	set, err := New(nil)
	if err != nil {
		t.Fatal(err)
	}
	others := regexp.MustCompile(`(?i)other stor|stories that share|depends[=\x60]`)
	for _, dropped := range []bool{false, true} {
		state := example()
		story, other := state.Stories[0], *state.Stories[0]
		other.ID, other.Dropped = "US-9", dropped
		state.Stories = []*sprints.Story{story, &other}
		for task, role := range map[Task]roles.Role{Design: roles.TechLead, Implement: roles.Implementer} {
			text, err := set.Prompt(NewPrompt(state, story, role, task))
			if err != nil || others.MatchString(text) == dropped {
				t.Errorf("the %s, where the other story is dropped=%t (%v):\n%s", role, dropped, err, text)
			}
		}
	}
}

func TestAHandoverIsBounded(t *testing.T) {
	t.Parallel()
	set, err := New(nil)
	if err != nil {
		t.Fatal(err)
	}
	state := example()
	report := stats.Report{Sprint: "sprint-7"}
	for n := range 500 {
		report.Carried = append(report.Carried, stats.Carried{Kind: stats.CarriedFollowUp, Text: strings.Repeat("long\n", 1000+n)})
	}
	if state.Handover, err = stats.HandOver([]stats.Report{report}, nil); err != nil {
		t.Fatal(err)
	}
	text, err := set.Prompt(NewPrompt(state, nil, roles.ProductOwner, WriteBacklog))
	if err != nil || strings.Count(text, "- follow-up: long") != 20 || !strings.Contains(text, "And 80 more") || len(text) > 16<<10 {
		t.Errorf("want twenty short items, and a count of the rest (%v):\n%s", err, text)
	}
}

func TestWhatOneReviewerFoundReachesTheNext(t *testing.T) {
	t.Parallel()
	const note, open, objection = "Latin-1 gives a traceback", "MED: the name misleads", "The critic has a HIGH finding: it loses a row"
	set, err := New(nil)
	if err != nil {
		t.Fatal(err)
	}
	state := example()
	story := state.Stories[0]
	passed := pipeline.Review{Role: roles.Verifier, Verdict: verdicts.Pass, Report: "- AC-1.1: PASS — ran it\n- NOTE: " + note}
	story.Rounds[0].Reviews = []pipeline.Review{passed, {Role: roles.Critic, Findings: []verdicts.Finding{{Severity: verdicts.Medium, Text: "the name misleads"}}}}
	sentBack := sprints.Round{Attempted: true, Rejection: &pipeline.Rejection{Step: pipeline.StepCritique, Reason: objection}}
	story.Rounds = append([]sprints.Round{sentBack}, story.Rounds...)

	verify := NewPrompt(state, story, roles.Verifier, Verify)
	verify.Earlier = new(data.NewReview(passed))
	for want, p := range map[string]data.Prompt{
		note:      NewPrompt(state, story, roles.Critic, Critique),
		objection: verify,
		open:      NewPrompt(state, nil, roles.Auditor, Audit),
	} {
		if text, err := set.Prompt(p); err != nil || !strings.Contains(text, want) {
			t.Errorf("the prompt of the %s lacks %q (%v):\n%s", p.Role, want, err, text)
		}
	}
	if text, err := set.Document(ReviewDocument, data.Page{Sprint: data.NewSprint(state)}); err != nil || !strings.Contains(text, open) {
		t.Errorf("the review lacks %q (%v):\n%s", open, err, text)
	}
}

// A user's copy of a part may be shared by calls with a sprint and without one.
func TestAPromptWithoutASprintCanReadAllOfOne(t *testing.T) {
	t.Parallel()
	text := `{{.Sprint.Goal}} {{.Sprint.Cap}} {{len .Sprint.Stories}} {{len .MeasuredStories}} {{.Sprint.StoryNeeds}} {{.Sprint.Room}} {{.Sprint.Pull ""}}`
	for method := range reflect.TypeFor[data.Sprint]().Methods() {
		if method.Type.NumIn() == 1 {
			text += " {{.Sprint." + method.Name + "}}"
		}
	}
	set, err := New(map[string]string{"prompts/master-planner.md": text})
	if err != nil {
		t.Fatal(err)
	}
	about := sprints.Params{Goal: "the goal"}
	about.Config.Budget.USD = 20
	prompt, err := set.Prompt(Standalone(about, roles.MasterPlanner, MasterPlan))
	if want := "the goal $20.00 0 0 3.4 5 "; err != nil || !strings.HasPrefix(prompt, want) {
		t.Errorf("want a prompt that starts with %q (%v):\n%s", want, err, prompt)
	}
}
