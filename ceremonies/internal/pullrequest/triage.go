package pullrequest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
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
	return l.reply(ctx, id, slices.DeleteFunc(l.Journal.State().Pull(id).Unsettled(), func(item sprints.FeedbackItem) bool { return item.Triage.Story != "" }))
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
	case !state.IsSprint() && len(delivered) > 0:
		return delivered[0].ID, true
	case !state.IsSprint(), strings.EqualFold(string(named), "new"):
		return "", true
	default:
		return named, slices.Contains(delivered, state.Story(named))
	}
}

// assign turns rulings into facts: each story goes back once with all of its
// fixes, and those that no story owns share one new lane.
func assign(state sprints.State, id backlog.StoryID, items []sprints.FeedbackItem, rulings map[string]ruling) []sprints.Fact {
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
			triage.Story = state.FreeID("PR")
			criteria = append(criteria, r.text)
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
		if !state.IsSprint() {
			added.Design = &sprints.Design{Report: "There is no design: make the smallest change that deals with the feedback."}
		}
		facts = append(facts, added)
	}
	return append(facts, triaged)
}

// task is what an implementer is told of one piece of feedback.
func task(ruling string, item sprints.FeedbackItem) string {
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

// reply tells the authors of the feedback what came of it, resolves the threads
// that were fixed, and asks for review again once all feedback is answered.
func (l *Loop) reply(ctx context.Context, id backlog.StoryID, items []sprints.FeedbackItem) error {
	if len(items) == 0 {
		return nil
	}
	if err := l.Share(ctx); err != nil {
		return err
	}
	state := l.Journal.State()
	pull := state.Pull(id)
	// A driver that died may have done some of this.
	pr, err := l.Hub.Snapshot(ctx, pull.Number)
	if err != nil {
		return err
	}
	var (
		facts     []sprints.Fact
		reviewers []string
	)
	for _, item := range items {
		facts = append(facts, sprints.FeedbackSettled{Story: id, Item: item.ID})
		if item.Kind == sprints.FailedCheck {
			continue
		}
		item.Triage.Text = l.Journal.Paths().Shorten(item.Triage.Text)
		text, fixed := response(state, item)
		if err := l.post(ctx, state, pull.Number, item, text, fixed && !isResolved(pr, item)); err != nil {
			return err
		}
		if fixed {
			reviewers = append(reviewers, item.From)
		}
	}
	if len(items) == len(pull.Unsettled()) && pr.State == github.StateOpen {
		if err := l.Hub.RequestReview(ctx, pr.Number, toAskAgain(pr, reviewers, pull.Pushed)...); err != nil {
			return err
		}
	}
	return l.Journal.Record(ctx, facts...)
}

// response is what to say to a piece of feedback, if anything.
func response(state sprints.State, item sprints.FeedbackItem) (text string, fixed bool) {
	story := state.Story(item.Triage.Story)
	switch {
	case story == nil:
		return github.Sanitize(item.Triage.Text), false
	case story.Dropped:
		return "This was not done: the work on it was dropped.", false
	}
	// The first round to pass after the feedback dealt with it, unless the pull request sent that back unpushed.
	fix := story.Round()
	passed := func(r sprints.Round) bool {
		return r.Landing != "" && (r.Rejection == nil || r.Rejection.Step != pipeline.StepPull)
	}
	if i := slices.IndexFunc(story.Rounds[item.Round:], passed); i >= 0 {
		fix = story.Rounds[item.Round+i]
	}
	// A story's own pull request has its commits, and any other its landing.
	return fmt.Sprintf("Done in %s: %s", cmp.Or(fix.Landing, fix.Head), github.Sanitize(item.Triage.Text)), true
}

func (l *Loop) post(ctx context.Context, state sprints.State, number int, item sprints.FeedbackItem, text string, resolve bool) (err error) {
	once := key(state, "reply", number, item.ID)
	switch {
	case text == "":
		return nil
	case item.Root == 0:
		_, err = l.Hub.Comment(ctx, number, once, fmt.Sprintf("On [what %s wrote](%s):\n\n%s", github.Sanitize(item.From), item.URL, text))
	default:
		_, err = l.Hub.Reply(ctx, number, item.Root, once, text)
		if err == nil && resolve && item.Thread != "" {
			err = l.Hub.Resolve(ctx, github.ThreadID(item.Thread))
		}
	}
	if errors.Is(err, github.ErrNotFound) {
		// Its author has deleted the comment.
		return nil
	}
	return err
}

func isResolved(pr github.Snapshot, item sprints.FeedbackItem) bool {
	return slices.ContainsFunc(pr.Feedback, func(f github.Feedback) bool { return f.Root == item.Root && f.Resolved })
}

// toAskAgain lists those whose feedback was fixed and those who object, less any who have approved the head.
func toAskAgain(pr github.Snapshot, heard []string, head gitops.Hash) []string {
	reviewers := slices.Concat(heard, logins(pr.Approval.Objectors))
	slices.Sort(reviewers)
	return slices.DeleteFunc(slices.Compact(reviewers), func(login string) bool {
		return slices.Contains(pr.Approval.Approvers, github.ReviewerVerdict{Login: login, Commit: head})
	})
}
