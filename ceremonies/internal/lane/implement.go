package lane

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/team"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

var docFiles = []string{"*.md", "*.mdx", "*.rst", "*.adoc", "README*", "docs/**", "doc/**", "man/**"}

// maxDocs bounds the documentation files that a claim lists.
const maxDocs = 10

// implement calls the implementer, and believes nothing of its report that can be checked.
func (l *Lane) implement(ctx context.Context, story *sprints.Story) error {
	task := templates.Implement
	if story.Round().Removal {
		task = templates.Remove
	}
	answer, err := l.Team.Ask(ctx, team.Question{Seat: seat(sprints.Implementer, story), Task: task})
	if err != nil {
		return err
	}
	state := l.Journal.State()
	story = state.Story(story.ID)
	claim, changes, err := l.measure(ctx, story.Round().Head, state.Tip)
	if err != nil {
		return err
	}
	claim.Verdict, claim.Report = answer.Verdict, answer.Text
	facts := []sprints.Fact{sprints.Claimed{Story: story.ID, Claim: claim}}

	switch answer.Verdict {
	case sprints.Stuck:
		stop := sprints.Stop{Cause: sprints.CauseStoryBlocked, Story: story.ID, Role: sprints.Implementer, Detail: answer.Prose}
		facts = append(facts, sendBack(story, sprints.StepClaim, "The implementer reported BLOCKED."), sprints.Blocked{Stop: stop})
	case sprints.Partial:
		facts = append(facts, sendBack(story, sprints.StepClaim, "The implementer reported PARTIAL. Finish what remains."))
	default:
		fault, err := l.fault(ctx, story, answer, claim, changes)
		if err != nil {
			return err
		}
		if fault != "" {
			facts = append(facts, sendBack(story, sprints.StepClaim, fault))
		}
	}
	return l.Journal.Record(ctx, facts...)
}

// measure describes a commit against its lane's base. The claim has no Base
// where the commit shares no history with the sprint.
func (l *Lane) measure(ctx context.Context, commit, tip gitops.Hash) (claim sprints.Claim, changes []gitops.Change, err error) {
	claim.Commit = commit
	if claim.Product, err = product.Tree(ctx, l.Repo, commit); err != nil {
		return claim, nil, err
	}
	claim.Base, err = l.Repo.MergeBase(ctx, commit, tip)
	if errors.Is(err, gitops.ErrNotFound) {
		return claim, nil, nil
	} else if err != nil {
		return claim, nil, err
	}
	changes, err = l.Repo.Changes(ctx, claim.Base, commit)
	for _, change := range changes {
		if sprints.Match(docFiles, change.Path) && len(claim.Docs) < maxDocs {
			claim.Docs = append(claim.Docs, l.Secrets.Redact(change.Path))
		}
	}
	return claim, changes, err
}

// fault says why a DONE is refused without running anything, or "".
func (l *Lane) fault(ctx context.Context, story *sprints.Story, answer team.Report, claim sprints.Claim, changes []gitops.Change) (string, error) {
	state := l.Journal.State()
	_, sanitizer := state.Config.Checks.Named(sprints.SanitizerCheck)
	malformed := report.CheckClaim(answer.Line, sanitizer)
	switch {
	case claim.Base == "":
		return fmt.Sprintf("DONE was refused: the story's branch shares no history with the sprint. Put the work on top of %s.", state.Branch), nil
	case len(changes) == 0 && story.Round().Draft != "":
		return "DONE was refused: the work was never committed.\n\nIt is back in the worktree. Commit it with `git add` and `git commit`." + notes(story), nil
	case len(changes) == 0:
		return "DONE was refused: the story's branch has no commit that changes anything.\n\nCommit the work in the worktree that you are started in, on the branch that is checked out there." + notes(story), nil
	case malformed != nil:
		return fmt.Sprintf("DONE was refused: %s.\n\nRun the checks afresh, and report what they really print.", strings.TrimSuffix(malformed.Error(), ".")), nil
	}
	if leaks, err := l.leaks(ctx, claim, state.Config.Secrets); err != nil || leaks != "" {
		return leaks, err
	}
	return l.prover(story).Closed(ctx, proofStory(story, claim))
}

// notes often say why nothing was committed: a hook failed, or the CLI refused the command.
func notes(story *sprints.Story) string {
	return strings.Join(append([]string{""}, story.Round().Notes...), "\n\n")
}

func (l *Lane) leaks(ctx context.Context, claim sprints.Claim, config sprints.Secrets) (string, error) {
	leaks, err := l.Secrets.Committed(ctx, l.Repo, claim.Base, claim.Commit, config.Allow)
	if err != nil || len(leaks) == 0 {
		return "", err
	}
	var text strings.Builder
	text.WriteString("DONE was refused: the story's commits hold what looks like a secret.\n\n")
	for _, leak := range leaks {
		fmt.Fprintf(&text, "- %s\n", leak)
	}
	fmt.Fprintf(&text, "\nEvery commit lands, so a later one that deletes the secret is not enough. Run `git reset --soft %s`, take it out, "+
		"and commit again. Read real values from the environment, and use plainly fake ones in tests. "+
		"If it is no secret, report BLOCKED and say so: the user can list it under secrets.allow.", claim.Base.Short())
	return text.String(), nil
}
