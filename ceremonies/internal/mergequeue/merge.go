package mergequeue

import (
	"context"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/templates"
)

// Rejection is a merge that the queue does not let through. Exactly one field is set.
type Rejection struct {
	Conflicts []string
	Failure   *pipeline.CheckResult
}

func (r *Rejection) Error() string {
	if r.Failure != nil {
		return "it merges cleanly, but on the merged tree " + templates.CheckFailure(*r.Failure)
	}
	return "it conflicts in " + strings.Join(r.Conflicts, ", ") + "."
}

// Land merges a story's reviewed commit, with its evidence, onto the sprint
// branch. A conflict or a red merge is a *Rejection.
func (q *Queue) Land(ctx context.Context, story *sprints.Story) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	if err := q.Sync(ctx); err != nil {
		return err
	}
	merge := sprints.Merge{Story: story.ID, From: q.Journal.State().Tip, Work: story.Round().Claim.Commit}
	tree, err := q.try(ctx, &merge)
	if err != nil {
		return err
	}
	state, verb := q.Journal.State(), "Land"
	if story.Dropped {
		verb = "Remove"
	} else if state.Purpose == sprints.ForSprint {
		evidence, err := q.Renderer.Evidence(state, story)
		if err != nil {
			return err
		}
		if tree, err = q.Repo.EditTree(ctx, tree, evidence); err != nil {
			return err
		}
	}
	message := fmt.Sprintf("%s %s: %s\n\nScrum-Sprint: %s\nScrum-Story: %s\n", verb, story.ID, q.Subject(story.Title), state.ID, story.ID)
	if merge.Commit, err = q.commit(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{merge.From, merge.Work}, Message: message}); err != nil {
		return err
	}
	return q.advance(ctx, sprints.Landed{Merge: merge})
}

// Subject makes an agent's text one line of a commit message, which holds no
// local path and closes no issue on GitHub.
func (q *Queue) Subject(text string) string {
	if text = templates.Line(q.Journal.Paths().Shorten(text)); len(github.ClosesIssues(text)) > 0 {
		return github.Sanitize(text)
	}
	return text
}

// try merges and checks. It returns the merged tree, and sets the merge's product.
func (q *Queue) try(ctx context.Context, merge *sprints.Merge) (gitops.Hash, error) {
	merged, err := product.Merge(ctx, q.Repo, merge.From, merge.Work)
	if err != nil {
		return "", err
	}
	if len(merged.Conflicts) > 0 {
		return "", &Rejection{Conflicts: merged.Conflicts}
	}
	if merge.Product, err = product.Tree(ctx, q.Repo, merged.Tree); err != nil {
		return "", err
	}
	state := q.Journal.State()
	// CI has no pull request to check an adoption on, and sees it on the sprint's.
	if _, green := state.Green(merge.Product); green || merge.Story == "" && state.Config.ChecksRemotely() {
		return merged.Tree, nil
	}
	// Checks take long, and a `git gc --prune=now` meanwhile would take a tree that no ref holds.
	waiting := gitops.CommitOptions{Tree: merged.Tree, Parents: []gitops.Hash{merge.From, merge.Work}, Message: "A merge that waits for its checks\n", Scratch: true}
	held, err := q.commit(ctx, waiting)
	if err != nil {
		return "", err
	}
	results, err := q.Caller.Check(ctx, caller.Subject{Story: merge.Story, Product: merge.Product, Parent: held})
	if failure, failed := results.Failure(); err == nil && failed {
		return "", &Rejection{Failure: &failure}
	}
	return merged.Tree, err
}
