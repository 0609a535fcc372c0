package lane

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// undone refuses a claim that took in the sprint branch and dropped what had
// landed there, as `git merge -s ours` and `git reset --soft` do. The checks
// notice that only where the dropped work has a test that the story kept.
func (l *Lane) undone(ctx context.Context, story *sprints.Story, claim pipeline.Claim) (string, error) {
	if story.Round().Removal {
		return "", nil
	}
	base := cmp.Or(claim.Shared, claim.Base)
	paths, err := product.Undone(ctx, l.Repo, base, claim.Commit, earlierClaims(story))
	if err != nil || len(paths) == 0 {
		return "", err
	}
	branch := l.Journal.State().Branch
	var text strings.Builder
	fmt.Fprintf(&text, "DONE was refused: in taking in %s, the story undid work that had landed there.\n\n", branch)
	for _, path := range paths {
		fmt.Fprintf(&text, "- %s\n", path)
	}
	fmt.Fprintf(&text, "\n`git diff %s HEAD` shows all of it. Put those changes back beside the story's own, and commit. "+
		"If the story has to replace one of them, do that in a further commit, whose message says why.", base.Short())
	return text.String(), nil
}

// earlierClaims returns the commits that the present round's work has grown from.
func earlierClaims(story *sprints.Story) []gitops.Hash {
	commits := slices.Clone(story.Round().EarlierHeads)
	for _, round := range slices.Backward(story.Rounds[:len(story.Rounds)-1]) {
		if round.Landing != "" || round.Recalled {
			break
		}
		commits = append(commits, round.Head)
	}
	return commits
}
