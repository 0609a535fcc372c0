package templates_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

// forMoments visits each fact of some random sprints, with the state after it.
func forMoments(t *testing.T, count uint64, visit func(sprints.Fact, sprints.State) error) {
	t.Helper()
	for seed := range count {
		events, err := sprinttest.Play(seed, sprinttest.Unbounded)
		if err != nil {
			t.Fatal(err)
		}
		var state sprints.State
		for i, event := range events {
			if state, err = state.Apply(event); err == nil {
				err = visit(event.Fact, state)
			}
			if err != nil {
				t.Fatalf("seed %d, event %d: %v", seed, i, err)
			}
		}
	}
}

func builtin(t *testing.T) *templates.Set {
	t.Helper()
	set, err := templates.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// promptFor gives a call what the ceremonies would give it.
func promptFor(call sprints.CallStarted, state sprints.State) data.Prompt {
	story := state.Story(call.Story)
	asked := func(task templates.Task) data.Prompt { return templates.NewPrompt(state, story, call.Role, task) }
	p := asked(templates.Task(call.Role))
	switch {
	case call.Role.OnPanel():
		p = asked(templates.Vote)
	case call.Role == roles.RetroWriter:
		p.Retrospect = templates.NewRetrospect(state).Data()
	case story != nil && call.Role != roles.Implementer && state.Messages.OpenQuestion(story) != nil:
		p = asked(templates.Consult)
		templates.WithQuestion(*state.Messages.OpenQuestion(story))(&p)
	case call.Role == roles.Implementer && !story.Output.IsCode():
		p = asked(templates.Investigate)
	case call.Role == roles.GateMeasurer:
		p.Gauging = data.NewGauging(state.Gates().Of(state.Phase), "")
	case call.Role == roles.ProductOwner && state.Reviewed:
		p = asked(templates.SignOff)
		p.Creep = []data.Remark{data.NewRemark(verdicts.Remark{Story: "US-1", Text: "a flag"})}
	case call.Role == roles.TechLead && story.Step() == pipeline.StepProve:
		p = asked(templates.Declare)
		p.Requests = []string{"a_test.go — it must change"}
	case call.Role == roles.Implementer && story.Round().Removal:
		p = asked(templates.Remove)
	}
	p.Change = data.Diff{From: data.Hash(state.Base), To: data.Hash(call.Commit), Stat: " a.go | 9000 +"}
	if state.Calls.Count%2 == 0 {
		p.Change.Patch, p.Conventions = "+new", []data.File{{Path: "AGENTS.md", Text: "Use tabs."}}
		p.Guarded, p.Since = []data.Diff{p.Change}, p.Change
	}
	if story != nil {
		for _, round := range p.Story.Earlier {
			p.Earlier = cmp.Or(round.Review(p.Role), p.Earlier)
		}
	}
	return p
}

// situation is what most of a prompt's branches turn on.
type situation struct {
	task                                     string
	cameBackAt                               string
	purpose                                  string
	nudge, repeat, decided, audited, onStory bool
}

func situationOf(p data.Prompt, call sprints.CallStarted) situation {
	at := situation{task: p.Task, nudge: call.Nudge, repeat: p.Earlier != nil, decided: len(p.Decisions) > 0, audited: len(p.Sprint.Audits()) > 0}
	at.purpose, at.onStory = p.Sprint.Purpose, p.Story != nil
	if p.Role == data.Role(roles.Implementer) && p.PreviousRound != nil && p.PreviousRound.Setback != nil {
		at.cameBackAt = p.PreviousRound.Setback.Step
	}
	return at
}

// forPrompts visits a few prompts and nudges of each situation that the sprints reach.
func forPrompts(t *testing.T, visit func(p data.Prompt, text string) error) {
	t.Helper()
	set, tasks, seen := builtin(t), map[string]bool{}, map[situation]int{}
	forMoments(t, 60, func(fact sprints.Fact, state sprints.State) error {
		call, starts := fact.(sprints.CallStarted)
		if !starts {
			return nil
		}
		p := promptFor(call, state)
		tasks[p.Task] = true
		at := situationOf(p, call)
		if seen[at]++; seen[at] > 3 {
			return nil
		}
		text, err := set.Prompt(p)
		if call.Nudge {
			earlier := fmt.Sprintf("RESULT_%s=%s", p.Signature, templates.Task(p.Task).Verdicts()[0])
			text, err = set.Nudge(data.Nudge{Prompt: p, Lack: "it has no ruling", Fresh: seen[at] != 2, Report: earlier})
		}
		if err != nil {
			return err
		}
		return visit(p, text)
	})
	if len(tasks) != 16 {
		t.Errorf("the sprints reach only the tasks %v", tasks)
	}
}

// debris is what Go prints for a value that a template should not have shown.
var debris = regexp.MustCompile(`<no value>|<nil>|%!|0x[0-9a-f]{6}|\{\{|map\[|\n\n\n`)

func clean(text string) error {
	if at := debris.FindStringIndex(text); at != nil {
		return fmt.Errorf("debris in %q", text[max(at[0]-80, 0):at[1]])
	}
	return nil
}

func TestEveryPromptRenders(t *testing.T) {
	t.Parallel()
	forPrompts(t, func(p data.Prompt, text string) error {
		wanted := []string{"RESULT_" + p.Signature + "="}
		if !strings.HasPrefix(text, "## Only your verdict") {
			wanted = append(wanted, required(p)...)
		}
		for _, want := range wanted {
			if !strings.Contains(text, want) {
				return fmt.Errorf("the prompt of %s lacks %q", p.Task, want)
			}
		}
		return clean(text)
	})
}

// required lists what a role cannot do its job without.
func required(p data.Prompt) []string {
	texts := []string{p.Sprint.Goal}
	if p.Story != nil {
		texts = append(texts, p.Story.Text)
	}
	for _, decision := range p.Decisions {
		if p.Task != string(templates.Retro) {
			texts = append(texts, decision.Text)
		}
	}
	if p.Role == data.Role(roles.Implementer) && p.PreviousRound != nil && p.PreviousRound.Setback != nil {
		texts = append(texts, strings.TrimSpace(p.PreviousRound.Setback.Account))
	}
	if p.Role == data.Role(roles.Triager) {
		for _, item := range p.Pull.Untriaged {
			texts = append(texts, item.Text)
		}
	}
	if p.Role == data.Role(roles.Auditor) {
		for _, story := range p.Sprint.Delivered() {
			for _, criterion := range story.Criteria {
				texts = append(texts, criterion.ID)
			}
		}
	}
	return texts
}

// An agent that is no more than `cat` must pass nothing, even where its prompt quotes a report that did.
func TestEchoedPromptHasNoVerdict(t *testing.T) {
	t.Parallel()
	reported := map[string]bool{}
	forPrompts(t, func(p data.Prompt, text string) error {
		line, err := report.Closing(text, p.Signature)
		if fault := fmt.Sprintf("the prompt of %s, echoed, reads as a verdict", p.Task); err == nil && slices.Contains(templates.Task(p.Task).Verdicts(), line.Verdict) && !reported[fault] {
			reported[fault] = true
			t.Errorf("%s: %s", fault, line.Verdict)
		}
		return nil
	})
}

func TestEveryDocumentRenders(t *testing.T) {
	t.Parallel()
	set, rendered := builtin(t), map[templates.Document]bool{}
	forMoments(t, 30, func(fact sprints.Fact, state sprints.State) error {
		for document, stories := range documentsAfter(fact, state) {
			for _, story := range stories {
				page := data.Page{Sprint: data.NewSprint(state), Story: data.NewStory(story), Worktrees: "~/worktrees"}
				switch document {
				case templates.PullReviewDocument:
					page = reviewOf(state, story.Round())
				case templates.RetroDocument:
					page.Retrospect = templates.NewRetrospect(state).Data()
				}
				text, err := set.Document(document, page)
				if err != nil {
					return err
				}
				if err := cmp.Or(clean(text), evenTables(text)); err != nil {
					return fmt.Errorf("%s: %w", document, err)
				}
				rendered[document] = true
			}
		}
		return nil
	})
	if len(rendered) != 10 {
		t.Errorf("the sprints reach only the documents %v", rendered)
	}
}

// reviewOf takes a round that every judge has seen for the review of someone's pull request.
func reviewOf(state sprints.State, round sprints.Round) data.Page {
	if state.Calls.Count%2 == 0 {
		round.Checks = pipeline.CheckResults{{Check: config.Check{Name: "lint | vet"}, Exit: 1, Output: "```\nFAIL"}}
	}
	return data.Page{Sprint: data.NewSprint(state), Round: data.NewRound(round), Findings: immutable.Map(round.Findings(), data.NewFinding)}
}

// documentsAfter lists the documents that a fact has written, each with the stories that it is written for.
func documentsAfter(fact sprints.Fact, state sprints.State) map[templates.Document][]*sprints.Story {
	once := []*sprints.Story{nil}
	designed := slices.DeleteFunc(slices.Clone(state.Stories), func(story *sprints.Story) bool { return story.Design == nil })
	documents := map[templates.Document][]*sprints.Story{}
	switch f := fact.(type) {
	case sprints.PullPushed:
		if f.Story != "" || state.Purpose == sprints.ForSprint {
			documents[templates.PullDocument] = []*sprints.Story{state.Story(f.Story)}
		}
	case sprints.PanelRuled:
		if story := state.Story(f.Story); story.Round().Panel != nil {
			documents[templates.PullReviewDocument] = []*sprints.Story{story}
		}
	case sprints.Planned:
		documents[templates.StoriesDocument], documents[templates.PlanDocument], documents[templates.DesignDocument] = once, once, designed
	case sprints.ReviewWritten, sprints.Audited, sprints.RetroWritten:
		documents[templates.PlanDocument], documents[templates.ReviewDocument] = once, once
		for _, story := range state.Stories.Delivered() {
			if document := templates.EvidenceOf(story); story.Round().Resolution == "" {
				documents[document] = append(documents[document], story)
			}
		}
		if len(state.Audits) > 0 {
			documents[templates.AuditDocument] = once
		}
		if state.Retro != nil {
			documents[templates.RetroDocument] = once
		}
	}
	return documents
}

// evenTables finds a row that someone's text has split into more cells than its table has.
func evenTables(text string) error {
	columns := 0
	for line := range strings.Lines(text) {
		bars := strings.Count(line, "|") - strings.Count(line, `\|`)
		switch {
		case !strings.HasPrefix(line, "|"):
			columns = 0
		case columns == 0:
			columns = bars
		case bars != columns:
			return fmt.Errorf("the row %q does not fit its table", line)
		}
	}
	return nil
}
