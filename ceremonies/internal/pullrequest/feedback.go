package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/templates"
)

const (
	// maxItems bounds one triage. The rest waits for the next.
	maxItems = 30
	// maxText bounds what is kept of one comment with its thread, in bytes.
	maxText = 16 << 10
)

// takeFeedback records what is new on a pull request, for the triage.
func (l *Loop) takeFeedback(ctx context.Context, id backlog.StoryID, pr github.Snapshot, o localState) error {
	var items []sprints.Feedback
	for _, said := range o.newComments(pr) {
		items = append(items, fromPerson(said, pr.Feedback))
	}
	var advice string
	for _, check := range o.newFailures(pr) {
		excerpt, err := l.Hub.Excerpt(ctx, check)
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return err
		}
		changes, err := l.Repo.Changes(ctx, l.Journal.State().Base, pr.Head.Commit)
		if err != nil {
			return err
		}
		changed := immutable.Map(changes, func(change gitops.Change) string { return change.Path })
		if rule := ignoreRule(check.Name, excerpt, changed); rule != "" {
			advice = fmt.Sprintf("The check %q fails on the sprint's own documents, which no story may change. %s\n"+
				"Push that change to the branch of %s, or to its base and rerun the check.", check.Name, rule, pr.URL)
			continue
		}
		items = append(items, sprints.Feedback{Key: checkKey(pr, check), Kind: sprints.FailedCheck, From: check.Name, URL: check.URL, Text: excerpt})
	}
	if len(items) == 0 {
		return needsUser(id, "%s", advice)
	}
	return l.recordFeedback(ctx, id, items)
}

// checkLocally runs the checks on someone's pull request that has no CI, since
// nothing else has tested its head. One that fails is feedback.
func (l *Loop) checkLocally(ctx context.Context, pr github.Snapshot) (acted bool, err error) {
	state := l.Journal.State()
	if state.IsSprint() {
		return false, nil
	}
	results, err := l.Caller.Check(ctx, caller.Subject{Product: state.Product, Parent: state.Tip})
	failure, failed := results.Failure()
	if err != nil || !failed {
		return false, err
	}
	item := sprints.Feedback{Key: checkKey(pr, github.Check{Name: failure.Name}), Kind: sprints.FailedCheck, From: failure.Name, Text: "$ " + failure.Command + "\n" + failure.Output}
	if state.Pull("").Knows(item.Key) {
		return true, needsUser("", "%s has no CI, and here %s", pr.URL, templates.CheckFailure(failure))
	}
	return true, l.recordFeedback(ctx, "", []sprints.Feedback{item})
}

// recordFeedback numbers the items, and starts a round with them.
func (l *Loop) recordFeedback(ctx context.Context, id backlog.StoryID, items []sprints.Feedback) error {
	earlier := len(l.Journal.State().Pull(id).Feedback)
	items = items[:min(len(items), maxItems)]
	for i := range items {
		item := &items[i]
		item.ID = fmt.Sprintf("F%d", earlier+i+1)
		item.Text, item.URL = l.Secrets.Redact(item.Text), l.Secrets.Redact(item.URL)
		if len(item.Text) > maxText {
			item.Text = text.Head(item.Text, maxText) + "\n[cut]"
		}
	}
	return l.startRound(ctx, id, "the feedback from "+items[0].ID+" on", sprints.FeedbackSeen{Story: id, Items: items})
}

// fromPerson gives a comment its context: the code that it is on, and what
// those who may steer said before it in its thread.
func fromPerson(said github.Feedback, all []github.Feedback) sprints.Feedback {
	item := sprints.Feedback{
		Key: said.Key, Kind: sprints.Comment, From: said.Author.Login, Path: said.Path, Line: said.Line, URL: said.URL,
		Text: said.Body, Root: said.Root, Thread: string(said.Thread),
	}
	if said.Review == github.ReviewChangesRequested {
		item.Kind = sprints.RequestedChanges
	}
	if said.Kind != github.KindInline {
		return item
	}
	for _, earlier := range all[:slices.IndexFunc(all, func(f github.Feedback) bool { return f.Key == said.Key })] {
		if earlier.Kind == github.KindInline && earlier.Root == said.Root && (earlier.Author.MaySteer || earlier.Ours) {
			item.Text += fmt.Sprintf("\n\n[Earlier in this thread, by %s]\n%s", earlier.Author.Login, earlier.Body)
		}
	}
	if lines := strings.Split(said.Hunk, "\n"); said.Hunk != "" {
		item.Text += "\n\n[The code that it is on]\n" + strings.Join(lines[max(len(lines)-8, 0):], "\n")
	}
	return item
}

// linter is a word in a check's name or log, and how that tool is told to skip two paths.
type linter struct{ tool, rule string }

// linters ends with the advice for any other tool.
var linters = []linter{
	{"markdownlint-cli2", `Add %q and %q to "ignores" in .markdownlint-cli2.jsonc.`},
	{"markdownlint", "Add the lines %s and %s to .markdownlintignore."},
	{"prettier", "Add the lines %s and %s to .prettierignore."},
	{"codespell", "Add ./%s,./%s to skip in .codespellrc."},
	{"cspell", `Add %q and %q to "ignorePaths" in cspell.json.`},
	{"typos", "Add %q and %q to extend-exclude under [files] in _typos.toml."},
	{"lychee", "Add ^sprints/sprint- and lessons.md to exclude_path in lychee.toml, which skips %s and %s."},
	{"pre-commit", `Add the line exclude: ^(sprints/sprint-|\.scrum/) to .pre-commit-config.yaml, which skips %s and %s.`},
	{"super-linter", `Set FILTER_REGEX_EXCLUDE to .*(sprints/sprint-|\.scrum/).* in its workflow, which skips %s and %s.`},
	{"", "Have it ignore %s and %s."},
}

// documents matches every sprint's directory.
const documents = "sprints/sprint-*/**"

// location matches a file and a line, as compilers, test runners and linters print them.
var location = regexp.MustCompile(`[\w./@+-]+\.[A-Za-z]\w*[:(]\d+`)

// ignoreRule returns the rule that a check needs if its log faults a sprint's
// documents, and none of the changed files or any other place. Otherwise it returns "".
func ignoreRule(name, log string, changed []string) string {
	faultsMore := slices.ContainsFunc(location.FindAllString(log, -1), func(place string) bool { return !namesDocument(place) }) ||
		slices.ContainsFunc(changed, func(path string) bool { return !namesDocument(path) && strings.Contains(log, path) })
	if faultsMore || !namesDocument(log) {
		return ""
	}
	said := strings.ToLower(name + "\n" + log)
	known := slices.IndexFunc(linters, func(l linter) bool { return strings.Contains(said, l.tool) })
	return fmt.Sprintf(linters[known].rule, documents, lessons.Path)
}

func namesDocument(text string) bool {
	return strings.Contains(text, "sprints/sprint-") || strings.Contains(text, lessons.Path)
}
