package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/scrum-cli/scrum/ceremonies/internal/session"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Sharer keeps a sprint's journal on a remote, with the commits that another
// clone needs to carry on. The remote takes only a journal that continues its
// own, and that is what keeps two drivers from both winning.
type Sharer struct {
	*session.Sprint
	Remote *gitops.Remote

	mu     sync.Mutex
	shared gitops.Hash
}

// Share pushes the journal. It returns a stop if another clone has carried the sprint on.
func (s *Sharer) Share(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	state, head := s.Journal.Head()
	if head == s.shared {
		return nil
	}
	refs, err := s.commits(ctx, state)
	if err != nil {
		return err
	}
	if err := Push(ctx, s.Remote, state.ID, head, refs); err != nil {
		return err
	}
	s.shared = head
	return nil
}

// Push pushes a journal's head together with other refs, or returns a stop if the remote's has moved on.
func Push(ctx context.Context, remote *gitops.Remote, id sprints.ID, head gitops.Hash, refs map[gitops.Ref]gitops.Hash) error {
	refs[journal.Ref(id, "journal")] = head
	err := remote.Push(ctx, gitops.PushOptions{Refs: refs, Atomic: true, SkipHook: true})
	if behind, ok := errors.AsType[*gitops.NotFastForwardError](err); ok && slices.Contains(behind.Refs, journal.Ref(id, "journal")) {
		return &sprints.Stop{Cause: sprints.CauseElsewhere, Detail: fmt.Sprintf("Another clone has carried %s on, and its journal on %s is the one that counts.", id, remote.Name)}
	}
	return err
}

// commits returns the refs to push beside the journal. What can move
// backwards is named by its commit, so nothing is forced. Uncommitted work stays at home,
// and so does a story that holds a secret.
func (s *Sharer) commits(ctx context.Context, state sprints.State) (map[gitops.Ref]gitops.Hash, error) {
	refs := map[gitops.Ref]gitops.Hash{}
	keep := func(commit gitops.Hash) {
		if commit != "" {
			refs[journal.Ref(state.ID, "shared", string(commit))] = commit
		}
	}
	if state.Purpose == sprints.ForSprint {
		refs[journal.Ref(state.ID, "tip")] = state.Tip
	} else {
		keep(state.Base)
		keep(state.Tip)
	}
	if state.Tag != "" {
		refs[journal.Ref(state.ID, "tag")], refs[gitops.TagRef(state.ID.Tag())] = state.Tag, state.Tag
	}
	for _, story := range state.Stories {
		keep(story.Incoming)
		for _, round := range story.Rounds {
			if round.Incoming != "" && round.Claim != nil {
				keep(round.Claim.Base)
			}
		}
		if taken := state.Pull(story.ID).Takeover; taken.Work != "" {
			keep(taken.Work)
			keep(taken.Head)
		}
		if !story.Unfinished() || len(story.Rounds) == 0 {
			continue
		}
		keep(state.Pull(story.ID).Pushed)
		for _, round := range story.Earlier() {
			// A reviewer is shown what changed since its last review, which a rewrite may have cut off.
			if len(round.Reviews) > 0 {
				keep(round.Head)
			}
		}
		head, err := s.shareable(ctx, state, story)
		if err != nil {
			return nil, err
		}
		keep(head)
	}
	return refs, nil
}

// shareable returns a story's head, or "" if that holds a secret or stayed in another clone.
func (s *Sharer) shareable(ctx context.Context, state sprints.State, story *sprints.Story) (gitops.Hash, error) {
	head := story.Round().Head
	if _, err := s.Repo.Resolve(ctx, string(head)); errors.Is(err, gitops.ErrNotFound) || refusedForSecret(story) {
		return "", nil
	}
	leaks, err := s.Secrets.Committed(ctx, s.Repo, state.Tip, head, state.Config.Secrets.Allow)
	if err != nil || len(leaks) > 0 {
		return "", err
	}
	return head, nil
}

// refusedForSecret asks the journal, since this process may not know the secret that the driver found.
func refusedForSecret(story *sprints.Story) bool {
	for _, round := range slices.Backward(story.Rounds) {
		switch {
		case round.Claim == nil || round.Claim.Verdict != verdicts.Done:
		case round.Setback == nil || round.Setback.Step != pipeline.StepClaim:
			return false
		case round.Setback.Secret:
			return true
		}
	}
	return false
}
