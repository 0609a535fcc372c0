package templates_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

// crowded is a sprint that has more of everything for each story: a row in its
// backlog's overview, a design, a message, a decision, a change and a lesson.
// All are in their second round, and needs says which stories each builds on.
func crowded(t *testing.T, stories int, needs func(n int) (from, to int)) sprints.State {
	t.Helper()
	id := func(n int) backlog.StoryID { return backlog.StoryID(fmt.Sprintf("US-%03d", n)) }
	params := sprints.Params{ID: "sprint-1", Goal: "the goal", Branch: "sprint-1-goal", Base: "base"}
	b := backlog.Backlog{Text: "Assumptions:\n\n- Times are in UTC, as in US-001.\n\n| Story | Summary |\n|---|---|\n"}
	var texts string
	for n := 1; n <= stories; n++ {
		spec := backlog.Spec{ID: id(n), Title: "A title", Kind: backlog.Feature, Text: "### The text of " + string(id(n)), Criteria: []backlog.Criterion{{ID: backlog.CriterionID("AC-" + id(n))}}}
		for from, to := needs(n); from <= to; from++ {
			spec.DependsOn = append(spec.DependsOn, id(from))
		}
		b.Stories, texts = append(b.Stories, spec), texts+"\n---\n\n"+spec.Text+"\n"
		b.Text += fmt.Sprintf("| %s | The row of %[1]s, which says what it is for at some length |\n", id(n))
		params.Lessons += lessons.Notebook(fmt.Sprintf("- all: Lesson %03d. (sprint-0)\n", n))
	}
	b.Text += texts
	state, err := sprints.State{}.After(sprints.Open(params), sprints.BacklogAccepted{Backlog: b})
	if err != nil {
		t.Fatal(err)
	}
	for n, story := range state.Stories {
		round := sprints.Round{Claim: &pipeline.Claim{Report: "The reply of " + string(story.ID)}, Results: pipeline.Results{Proof: &pipeline.Proof{}}}
		story.Design = &sprints.Design{Report: "The design of " + string(story.ID) + strings.Repeat(" and so on", 300)}
		story.Rounds = []sprints.Round{{Rejection: &pipeline.Rejection{Reason: "The first fault"}}, round}
		state.Decisions = append(state.Decisions, sprints.Decision{Answered: sprints.Answered{Story: story.ID, Choice: sprints.Retry}})
		state.Changes = append(state.Changes, sprints.Change{Story: story.ID, Reason: "A reason"})
		draft := messages.Draft{To: "implementer", Story: story.ID, Body: "A message"}
		state.Messages = append(state.Messages, sprints.Message{ID: messages.ID(100 + n), From: messages.TheUser, Draft: draft})
	}
	return state
}

func onTheLast(n int) (from, to int) { return max(n-1, 1), n - 1 }

func onAllBefore(n int) (from, to int) { return 1, n - 1 }

var storyTasks = map[templates.Task]roles.Role{
	templates.Design: roles.TechLead, templates.Declare: roles.TechLead, templates.Consult: roles.TechLead,
	templates.Implement: roles.Implementer, templates.Remove: roles.Implementer, templates.Investigate: roles.Implementer,
	templates.Verify: roles.Verifier, templates.Critique: roles.Critic, templates.Vote: roles.StyleVerifier, templates.VoteLean: roles.LeanPanel,
}

func promptOf(t *testing.T, state sprints.State, task templates.Task, role roles.Role, story *sprints.Story) string {
	t.Helper()
	set, err := templates.New(state.Templates)
	if err != nil {
		t.Fatal(err)
	}
	p := templates.NewPrompt(state, story, role, task)
	p.Conventions = []data.File{{Path: "AGENTS.md", Text: "Use tabs."}}
	p.Change = data.Diff{To: data.Hash(fmt.Sprint(len(story.Rounds))), Patch: "+The patch of " + string(story.ID)}
	p.Since = data.Diff{Patch: "+The fix"}
	p.Earlier = new(data.NewReview(pipeline.Review{Role: role, Report: "An objection"}))
	text, err := set.Prompt(p)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func sharedStart(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

func wantAll(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q", what, want)
		}
	}
}

func TestPromptsDoNotGrowWithTheSprint(t *testing.T) {
	t.Parallel()
	for shape, needs := range map[string]func(int) (int, int){"a chain": onTheLast, "a funnel": onAllBefore} {
		large, larger := crowded(t, 40, needs), crowded(t, 100, needs)
		for task, role := range storyTasks {
			before, after := promptOf(t, large, task, role, large.Stories[39]), promptOf(t, larger, task, role, larger.Stories[99])
			if len(after) > len(before) {
				t.Errorf("in %s, the prompt of %s grows from %d to %d bytes", shape, task, len(before), len(after))
			}
			wantAll(t, string(task), after, "Times are in UTC", "The row of US-100", "The text of US-100", "Lesson 100")
		}
	}
}

func TestSmallSprintLosesNothing(t *testing.T) {
	t.Parallel()
	state := crowded(t, 6, onAllBefore)
	text := promptOf(t, state, templates.Design, roles.TechLead, state.Stories[5])
	for _, story := range state.Stories[:5] {
		wantAll(t, "the tech lead's prompt", text, story.Design.Report, "The row of "+string(story.ID))
	}
}

func TestAnEntryThatNamesTheStoryStays(t *testing.T) {
	t.Parallel()
	entries := []string{"- US-002 reads US-040's table.", "- US-003 clashes with US-039/US-040.", `- US-004 leaves this to "US-040".`, "- US-005 comes first: US-005→US-040"}
	state := crowded(t, 40, onTheLast)
	state.Backlog.Text = "Notes:\n\n" + strings.Join(entries, "\n") + "\n\n" + state.Backlog.Text
	text := promptOf(t, state, templates.Implement, roles.Implementer, state.Stories[39])
	wantAll(t, "the implementer's prompt", text, append(entries, "Entries about other stories are left out")...)
}

func TestStablePartsComeFirst(t *testing.T) {
	t.Parallel()
	for task, role := range storyTasks {
		state := crowded(t, 3, onTheLast)
		state.Templates = map[string]string{}
		for _, ruled := range roles.All() {
			state.Templates[templates.Rules(ruled)] = "A rule of ours."
		}
		story := state.Stories[1]
		first := promptOf(t, state, task, role, story)
		shared := sharedStart(first, promptOf(t, state, task, role, state.Stories[2]))
		wantAll(t, "what two stories share of "+string(task), shared, "Use tabs.", "the goal", "Times are in UTC", "A rule of ours.", "Lesson 003")
		if n := strings.Count(first, "Lesson 003"); n != 1 {
			t.Errorf("the prompt of %s has a lesson %d times", task, n)
		}

		story.Rounds = []sprints.Round{story.Rounds[0], {Rejection: &pipeline.Rejection{Reason: "The second fault"}}, story.Rounds[1]}
		shared = sharedStart(first, promptOf(t, state, task, role, story))
		wantAll(t, "what two rounds share of "+string(task), shared, story.Text)
		if task == templates.Implement {
			wantAll(t, "what two rounds share of "+string(task), shared, story.Design.Report)
		}
	}
}

func TestVotersShareAllButATail(t *testing.T) {
	t.Parallel()
	const maxTail = 2000
	for _, own := range []string{"", "No eval."} {
		state := crowded(t, 3, onTheLast)
		state.Templates = map[string]string{templates.Rules(roles.SecurityVerifier): own}
		security := promptOf(t, state, templates.Vote, roles.SecurityVerifier, state.Stories[0])
		wantAll(t, "the security-verifier's prompt", security, own, "Lesson 003", "untrusted input")
		for _, role := range roles.Panel() {
			text := promptOf(t, state, templates.Vote, role, state.Stories[0])
			shared := sharedStart(security, text)
			wantAll(t, "what the "+string(role)+" shares", shared, "The patch of", "The fix", "The reply of")
			if tail := len(text) - len(shared); tail > maxTail {
				t.Errorf("the %s has %d bytes of its own", role, tail)
			}
		}
	}
}

func TestOwnPromptsGetRulesAndLessons(t *testing.T) {
	t.Parallel()
	state := crowded(t, 3, onTheLast)
	for _, own := range []string{"Be harsh.", `Be harsh. {{template "prompts/parts/panel.md" .}}`} {
		state.Templates = map[string]string{"prompts/critic.md": own, templates.Rules(roles.Critic): "A rule of ours."}
		text := promptOf(t, state, templates.Critique, roles.Critic, state.Stories[0])
		for _, want := range []string{"Be harsh.", "A rule of ours.", "Lesson 003", "RESULT_critic="} {
			if n := strings.Count(text, want); n != 1 {
				t.Errorf("%q has %q %d times", own, want, n)
			}
		}
	}
}
