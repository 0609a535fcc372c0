package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roadmap"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Share pushes the journal, with the commits that another clone needs to carry on.
// The remote takes only a journal that continues its own, and that is what keeps
// two drivers from both winning: the loser gets a stop.
func (l *Loop) Share(ctx context.Context) error {
	l.sharing.Lock()
	defer l.sharing.Unlock()
	state, head := l.Journal.Head()
	if head == l.shared {
		return nil
	}
	err := pushSprint(ctx, l.Repo, l.Hub.Remote, l.Secrets, state, head)
	if err == nil {
		l.shared = head
	}
	return err
}

func pushPlan(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, id sprints.ID) error {
	j, err := journal.OpenOf[roadmap.State](ctx, repo, id)
	if err != nil {
		return err
	}
	state, head := j.Head()
	return pushJournal(ctx, remote, id, head, map[gitops.Ref]gitops.Hash{journal.SharedRef(id, state.Tip): state.Tip})
}

// pushJournal pushes a journal's head together with other refs, or returns a stop if the remote's has moved on.
func pushJournal(ctx context.Context, remote *gitops.Remote, id sprints.ID, head gitops.Hash, refs map[gitops.Ref]gitops.Hash) error {
	refs[journal.Ref(id, "journal")] = head
	err := remote.Push(ctx, gitops.PushOptions{Refs: refs, Atomic: true, SkipHook: true})
	if behind, ok := errors.AsType[*gitops.NotFastForwardError](err); ok && slices.Contains(behind.Refs, journal.Ref(id, "journal")) {
		return &sprints.Stop{Cause: sprints.CauseElsewhere, Detail: fmt.Sprintf("Another clone has carried %s on, and its journal on %s is the one that counts.", id, remote.Name)}
	}
	return err
}

// pushSprint pushes a sprint's journal with its commits. What can move backwards
// is named by its commit, so nothing is forced. Uncommitted work is not pushed,
// and neither is a story that holds a secret.
func pushSprint(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, known *secrets.Set, state sprints.State, head gitops.Hash) error {
	refs := map[gitops.Ref]gitops.Hash{}
	keep := func(commit gitops.Hash) {
		if commit != "" {
			refs[journal.SharedRef(state.ID, commit)] = commit
		}
	}
	if state.IsForeignPull() {
		keep(state.Base)
		keep(state.Tip)
	} else {
		refs[journal.Ref(state.ID, "tip")] = state.Tip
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
		work, err := shareable(ctx, repo, known, state, story)
		if err != nil {
			return err
		}
		keep(work)
	}
	return pushJournal(ctx, remote, state.ID, head, refs)
}

// shareable returns a story's head, or "" if that holds a secret or stayed in another clone.
func shareable(ctx context.Context, repo *gitops.Repository, known *secrets.Set, state sprints.State, story *sprints.Story) (gitops.Hash, error) {
	head := story.Round().Head
	if _, err := repo.Resolve(ctx, string(head)); errors.Is(err, gitops.ErrNotFound) || refusedForSecret(story) {
		return "", nil
	}
	leaks, err := known.Committed(ctx, repo, state.Tip, head, state.Config.Secrets.Allow)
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
