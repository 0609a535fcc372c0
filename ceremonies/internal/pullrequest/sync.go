package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/rebase"
	"github.com/scrum-cli/scrum/sprints/roadmap"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// RemoteSprints lists the sprints whose journals are on the remote.
func RemoteSprints(ctx context.Context, remote *gitops.Remote) ([]sprints.ID, error) {
	refs, err := remote.Refs(ctx, journal.RefRoot)
	return slices.SortedFunc(maps.Keys(journal.Named(refs, "journal")), sprints.ID.Compare), err
}

// Sync takes the remote's journal of a sprint or a master plan if that is ahead, and then pushes
// this clone's. Pushing only reads the journal, so it needs no lock and works while a driver runs.
func Sync(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, id sprints.ID, theirs bool) (journal.Taken, error) {
	taken, err := fetchJournal(ctx, repo, remote, id, theirs)
	if err != nil {
		return taken, err
	}
	if id.IsPlan() {
		return taken, pushPlan(ctx, repo, remote, id)
	}
	j, err := journal.Open(ctx, repo, id)
	if err != nil {
		return taken, err
	}
	state, head := j.Head()
	known, err := secrets.Known(ctx, repo, state.Config)
	if err != nil {
		return taken, err
	}
	return taken, pushSprint(ctx, repo, remote, known, state, head)
}

// fetchJournal takes the remote's journal if that is ahead. A driver that runs here fetches its own.
func fetchJournal(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, id sprints.ID, theirs bool) (journal.Taken, error) {
	release, err := journal.Lock(ctx, repo, id)
	if errors.Is(err, journal.ErrDriven) {
		return journal.Taken{}, nil
	} else if err != nil {
		return journal.Taken{}, err
	}
	defer release()
	if id.IsPlan() {
		j, err := journal.OpenOrNew[roadmap.State](ctx, repo, id)
		if err != nil {
			return journal.Taken{}, err
		}
		taken, err := receive(ctx, remote, j, theirs, rebase.PlanOnto)
		if !taken.Replaced {
			return taken, err
		}
		return taken, mergequeue.PlanBranch(repo, j.State()).SyncIfPresent(ctx)
	}
	j, err := journal.OpenOrNew[sprints.State](ctx, repo, id)
	if err != nil {
		return journal.Taken{}, err
	}
	return receiveSprint(ctx, repo, remote, j, theirs)
}

// receiveSprint is receive for a sprint. It brings the close tag, and the branch if
// this clone has one, in line with the journal, and overwrites nothing of the user's.
func receiveSprint(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, j *journal.Journal, theirs bool) (journal.Taken, error) {
	taken, err := receive(ctx, remote, j, theirs, rebase.Onto)
	if !taken.Replaced {
		return taken, err
	}
	state := j.State()
	// `scrum sync` names a tag that is in the way.
	if _, err := tags.Restore(ctx, repo, state); err != nil && !sprints.IsRefusal(err) {
		return taken, err
	}
	if state.IsReview() {
		return taken, nil
	}
	return taken, mergequeue.BranchOf(repo, state).SyncIfPresent(ctx)
}

// receive fetches a journal's refs, and makes the remote's journal this clone's if it
// is ahead, with the user's decisions carried over. The caller has the journal's lock.
func receive[S journal.State[S]](ctx context.Context, remote *gitops.Remote, j *journal.Of[S], theirs bool, onto journal.Rebase[S]) (journal.Taken, error) {
	id := j.ID()
	if err := remote.Fetch(ctx, gitops.Refspec{From: string(journal.Ref(id, "*")), To: journal.Ref(id, "remote", "*")}); err != nil {
		return journal.Taken{}, err
	}
	taken, err := j.Take(ctx, journal.Ref(id, "remote", "journal"), theirs, onto)
	if errors.Is(err, journal.ErrDiverged) {
		return journal.Taken{}, diverged(id, remote.Name, taken.Result)
	}
	return taken, err
}

// diverged names what taking the remote's journal would lose, and how to go on.
func diverged(id sprints.ID, remote string, rebase rebase.Result) *sprints.Stop {
	detail := fmt.Sprintf("%s has changed both here and on %s.", id, remote)
	switch {
	case rebase.Unrelated:
		detail = fmt.Sprintf("This clone and %s have two different sprints named %s.", remote, id)
	case rebase.HasCalls:
		detail += " This clone has paid for calls that the remote lacks."
	}
	for _, conflict := range rebase.Conflicts {
		detail += fmt.Sprintf(" Your decision does not apply there: %s.", conflict)
	}
	detail += fmt.Sprintf(" Nothing was changed. `scrum sync %s --theirs` takes the remote's journal with those of your decisions that still apply, and keeps this clone's on a ref.", id)
	return &sprints.Stop{Cause: sprints.CauseElsewhere, Detail: detail}
}

// AllJournals returns the states of all sprints, after fetching the journals that are ahead on the remote.
func AllJournals(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote) ([]sprints.State, error) {
	shared, err := RemoteSprints(ctx, remote)
	if err != nil {
		return nil, err
	}
	for _, id := range shared {
		// One that has diverged says so if it is the one that is resumed.
		if _, err := fetchJournal(ctx, repo, remote, id, false); err != nil && !caller.IsStop(err, sprints.CauseElsewhere) {
			return nil, err
		}
	}
	return journal.All(ctx, repo)
}

// Share pushes the journal, with the commits that another clone needs to continue.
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
	behind, ok := errors.AsType[*gitops.NotFastForwardError](err)
	if !ok {
		return err
	}
	if slices.Contains(behind.Refs, journal.Ref(id, "journal")) {
		return &sprints.Stop{Cause: sprints.CauseElsewhere, Detail: fmt.Sprintf("Another clone has carried %s on, and its journal on %s is the one that counts.", id, remote.Name)}
	}
	for _, ref := range behind.Refs {
		if name, isTag := strings.CutPrefix(string(ref), string(gitops.TagRef(""))); isTag {
			return sprints.Refuse("%s has a different tag named %s than the one that %s closed with, so nothing was pushed: rename or delete it there", remote.Name, name, id)
		}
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
	if !state.IsSprint() {
		keep(state.Base)
		keep(state.Tip)
	} else {
		refs[journal.Ref(state.ID, "tip")] = state.Tip
	}
	maps.Copy(refs, recordRefs(state))
	for _, merge := range state.History {
		if merge.Story != "" && state.Config.Land == config.LandSquash && state.Tag().Commit != state.Documents() {
			keep(merge.Work)
		}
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
		given, err := withoutSecrets(ctx, repo, known, state, story.UserWork.Commit)
		if err != nil {
			return err
		}
		keep(given)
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
	artifacts, err := artifactRefs(ctx, repo, state)
	if err != nil {
		return err
	}
	maps.Copy(refs, artifacts)
	return pushJournal(ctx, remote, state.ID, head, refs)
}

// recordRefs returns the refs that carry a sprint's documents and close tags to a remote.
func recordRefs(state sprints.State) map[gitops.Ref]gitops.Hash {
	refs := map[gitops.Ref]gitops.Hash{}
	if state.Record != "" {
		refs[journal.RecordRef(state.ID)] = state.Record
	}
	if state.Sealed() && state.CloseCommit != state.Tip {
		refs[journal.SharedRef(state.ID, state.CloseCommit)] = state.CloseCommit
	}
	for i, tag := range state.Tags {
		name := "tag"
		if i > 0 {
			name = fmt.Sprintf("tag-%d", i+1)
		}
		refs[journal.Ref(state.ID, name)] = tag.Object
		if state.Config.PR.PushTag {
			refs[gitops.TagRef(tag.Name)] = tag.Object
		}
	}
	return refs
}

// shareable returns a story's head, or "" if that holds a secret or stayed in another clone.
func shareable(ctx context.Context, repo *gitops.Repository, known *secrets.Set, state sprints.State, story *sprints.Story) (gitops.Hash, error) {
	if refusedForSecret(story) {
		return "", nil
	}
	return withoutSecrets(ctx, repo, known, state, story.Round().Head)
}

// withoutSecrets returns a commit, or "" if this clone lacks it or finds a secret in it.
func withoutSecrets(ctx context.Context, repo *gitops.Repository, known *secrets.Set, state sprints.State, head gitops.Hash) (gitops.Hash, error) {
	if head == "" {
		return "", nil
	}
	if _, err := repo.Resolve(ctx, string(head)); errors.Is(err, gitops.ErrNotFound) {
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
		case round.Rejection == nil || round.Rejection.Step != pipeline.StepClaim:
			return false
		case round.Rejection.Secret:
			return true
		}
	}
	return false
}
