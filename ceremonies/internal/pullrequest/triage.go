package pullrequest

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

// ruling is the triage agent's line on one piece of feedback.
type ruling struct {
	fix bool
	// story is empty where the fix needs a new lane, which is then of that kind.
	story backlog.StoryID
	kind  backlog.Kind
	text  string
}

// triage has an agent say what each piece of feedback calls for. Fixes go to
// lanes, and questions are answered at once.
func (l *Loop) triage(ctx context.Context, id backlog.StoryID) error {
	state := l.Journal.State()
	items := state.Pull(id).Untriaged()
	lacks := func(answer caller.Report) string {
		rulings := readRulings(answer.Text, state, id)
		for _, item := range items {
			if _, ruled := rulings[item.ID]; !ruled {
				return fmt.Sprintf("it has no REPLY for %s, and no FIX that says what to do and names a story that can take it", item.ID)
			}
		}
		return ""
	}
	answer, err := l.Caller.Ask(ctx, caller.Question{Assignee: calls.Assignee{Role: roles.Triager, Story: id}, Task: templates.Triage, Lacks: lacks})
	if err != nil {
		return err
	}
	if err := l.Journal.Record(ctx, assign(state, id, items, readRulings(answer.Text, state, id))...); err != nil {
		return err
	}
	return l.reply(ctx, id, slices.DeleteFunc(l.Journal.State().Pull(id).Unsettled(), func(item sprints.Point) bool { return item.Triage.Story != "" }))
}

var (
	rulingLine  = regexp.MustCompile("(?s)^[*`\\s]*(F\\d+)[*`:,\\s]*((?:`?(?:story|kind)=[^\\s,`]+`?[,\\s]*)*)[—–:-]*\\s*(.*)$")
	rulingField = regexp.MustCompile("(story|kind)=([^\\s,`]+)")
	noReply     = regexp.MustCompile(`(?i)^\W*none\W*$`)
)

// readRulings reads the FIX and REPLY lines. A FIX outranks a REPLY on the same item.
func readRulings(text string, state sprints.State, id backlog.StoryID) map[string]ruling {
	rulings := map[string]ruling{}
	for _, line := range report.Items(text, "REPLY") {
		if m := rulingLine.FindStringSubmatch(line); m != nil {
			rulings[m[1]] = ruling{text: noReply.ReplaceAllString(m[3], "")}
		}
	}
	for _, line := range report.Items(text, "FIX") {
		m := rulingLine.FindStringSubmatch(line)
		if m == nil || m[3] == "" {
			continue
		}
		fields := map[string]string{}
		for _, field := range rulingField.FindAllStringSubmatch(m[2], -1) {
			fields[field[1]] = strings.TrimSuffix(field[2], ":")
		}
		if story, ok := fixer(state, id, backlog.StoryID(fields["story"])); ok {
			rulings[m[1]] = ruling{fix: true, story: story, kind: backlog.Kind(fields["kind"]), text: m[3]}
		}
	}
	return rulings
}

// fixer returns the story that takes a fix, or "" for a new lane. Only on a
// sprint's own pull request is there a choice.
func fixer(state sprints.State, id, named backlog.StoryID) (backlog.StoryID, bool) {
	delivered := state.Stories.Delivered()
	switch {
	case id != "":
		return id, true
	case state.IsForeignPull() && len(delivered) > 0:
		return delivered[0].ID, true
	case state.IsForeignPull(), strings.EqualFold(string(named), "new"):
		return "", true
	default:
		return named, slices.Contains(delivered, state.Story(named))
	}
}

// assign turns rulings into facts: each story goes back once with all of its
// fixes, and those that no story owns share one new lane.
func assign(state sprints.State, id backlog.StoryID, items []sprints.Point, rulings map[string]ruling) []sprints.Fact {
	var (
		order    []backlog.StoryID
		tasks    = map[backlog.StoryID][]string{}
		criteria []string
		kind     backlog.Kind
	)
	triaged := sprints.FeedbackTriaged{Story: id}
	for _, item := range items {
		r := rulings[item.ID]
		triage := sprints.Triage{Item: item.ID, Story: r.story, Text: r.text}
		if r.fix && r.story == "" {
			triage.Story, criteria = state.FreeID("PR"), append(criteria, r.text)
			if !kind.OwesTest() && r.kind.Known() {
				kind = r.kind
			}
		}
		if r.fix {
			if len(tasks[r.story]) == 0 {
				order = append(order, r.story)
			}
			tasks[r.story] = append(tasks[r.story], task(r.text, item))
		}
		triaged.Items = append(triaged.Items, triage)
	}

	var facts []sprints.Fact
	for _, story := range order {
		work := brief(tasks[story])
		if story != "" {
			facts = append(facts, sendBack(story, work, ""))
			continue
		}
		added := newLane(state, criteria[0], cmp.Or(kind, backlog.Chore), work, criteria...)
		if state.IsForeignPull() {
			added.Design = &sprints.Design{Report: "There is no design: make the smallest change that deals with the feedback."}
		}
		facts = append(facts, added)
	}
	return append(facts, triaged)
}

// task is what an implementer is told of one piece of feedback.
func task(ruling string, item sprints.Point) string {
	return ruling + "\n\n" + templates.Feedback(item.Feedback)
}

func brief(tasks []string) string {
	return "Feedback on the pull request has to be dealt with: " + strings.Join(tasks, "\n\nAlso: ")
}

func newLane(state sprints.State, title string, kind backlog.Kind, work string, criteria ...string) sprints.StoryAdded {
	spec := backlog.Spec{ID: state.FreeID("PR"), Title: text.Clip(title, 72), Kind: kind}
	spec.Text = fmt.Sprintf("### %s: %s\n**Kind:** %s\n\n", spec.ID, spec.Title, kind)
	for i, text := range criteria {
		criterion := backlog.Criterion{ID: backlog.CriterionID(fmt.Sprintf("AC-%s.%d", spec.ID, i+1)), Text: strings.Join(strings.Fields(text), " ")}
		spec.Criteria = append(spec.Criteria, criterion)
		spec.Text += fmt.Sprintf("- %s: %s\n", criterion.ID, criterion.Text)
	}
	spec.Text += "\n" + work
	return sprints.StoryAdded{Spec: spec}
}
