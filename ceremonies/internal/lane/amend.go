package lane

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
)

// proveAmendment is prove for a story that may change the sprint's own tests. It
// records whose those were.
func (l *Lane) proveAmendment(ctx context.Context, story *sprints.Story) error {
	state := l.Journal.State()
	subject := proofStory(story, *story.Round().Claim)
	subject.Since = cmp.Or(story.MergesBase, state.DiffBase())
	subject.Named = slices.Concat(subject.Named, declaredTests(state))
	if story.Revision {
		subject.Author = proof.Reviser
	}
	result, err := l.prover(story).Prove(ctx, subject)
	if err != nil {
		return err
	}
	if result.Outdates, err = l.outdatedProofs(ctx, state, story); err != nil {
		return err
	}
	if len(result.Outdates) > 0 {
		note := "It changes the tests of %s. Check that they still cover each criterion that it does not replace."
		result.Notes = append(result.Notes, fmt.Sprintf(note, text.List(result.Outdates)))
	}
	return l.conclude(ctx, story, sprints.Proved{Story: story.ID, Proof: result})
}

// declaredTests lists the older files that the sprint had leave to change. Their first form may no longer pass.
func declaredTests(state sprints.State) (paths []string) {
	for _, story := range state.Stories.Delivered() {
		for _, round := range story.Landings() {
			if round.Proof != nil {
				paths = append(paths, round.Proof.Declared...)
			}
		}
	}
	return paths
}

// outdatedProofs lists the proved stories whose test files the story's claim changes.
func (l *Lane) outdatedProofs(ctx context.Context, state sprints.State, story *sprints.Story) (ids []string, err error) {
	prover, claim := l.prover(story), story.Round().Claim
	changed, err := prover.ChangedTests(ctx, claim.Base, claim.Commit)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	for _, earlier := range state.Stories {
		if earlier.Dropped || !earlier.Proved() {
			continue
		}
		first := earlier.Landings()[0].Claim
		tests, err := prover.ChangedTests(ctx, first.Base, first.Commit)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(tests, func(path string) bool { return slices.Contains(changed, path) }) {
			ids = append(ids, string(earlier.ID))
		}
	}
	return ids, nil
}
