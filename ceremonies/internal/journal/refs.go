package journal

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// RefRoot is what the names of all sprints' refs start with.
const RefRoot = "refs/scrum/"

// Ref returns the name of one of a sprint's own refs.
func Ref(id sprints.ID, name ...string) gitops.Ref {
	return gitops.Ref(RefRoot + string(id) + "/" + strings.Join(name, "/"))
}

// SavedRef returns the prefix, or with names one of the refs, that holds work
// which may never land.
func SavedRef(id sprints.ID, name ...string) gitops.Ref {
	return Ref(id, append([]string{"saved"}, name...)...)
}

// SharedRef holds a commit that another clone may need.
func SharedRef(id sprints.ID, commit gitops.Hash) gitops.Ref {
	return Ref(id, "shared", string(commit))
}

// List returns the sprints that have a journal, oldest first.
func List(ctx context.Context, repo *gitops.Repository) ([]sprints.ID, error) {
	ids, err := listAll(ctx, repo)
	return slices.DeleteFunc(ids, sprints.ID.IsPlan), err
}

// Plans returns the ids of the master plans' journals.
func Plans(ctx context.Context, repo *gitops.Repository) ([]sprints.ID, error) {
	ids, err := listAll(ctx, repo)
	return slices.DeleteFunc(ids, func(id sprints.ID) bool { return !id.IsPlan() }), err
}

// Refs returns each sprint's ref of that name.
func Refs(ctx context.Context, repo *gitops.Repository, name string) (map[sprints.ID]gitops.Hash, error) {
	refs, err := repo.Refs(ctx, RefRoot)
	return Named(refs, name), err
}

// Named picks each sprint's ref of that name from a listing.
func Named(refs map[gitops.Ref]gitops.Hash, name string) map[sprints.ID]gitops.Hash {
	found := map[sprints.ID]gitops.Hash{}
	for ref, commit := range refs {
		if id, rest, _ := strings.Cut(strings.TrimPrefix(string(ref), RefRoot), "/"); rest == name {
			found[sprints.ID(id)] = commit
		}
	}
	return found
}

func listAll(ctx context.Context, repo *gitops.Repository) ([]sprints.ID, error) {
	refs, err := repo.Refs(ctx, RefRoot)
	found := Named(refs, "journal")
	// The tip's pin still shows a sprint whose journal ref somebody deleted.
	maps.Copy(found, Named(refs, "tip"))
	return slices.SortedFunc(maps.Keys(found), sprints.ID.Compare), err
}

// RecordRef holds the latest commit of a sprint's documents before its close commit.
func RecordRef(id sprints.ID) gitops.Ref {
	return Ref(id, "record")
}

// CandidateRef holds the last commit that the queue made. It is scratch, and holds no work.
func CandidateRef(id sprints.ID) gitops.Ref {
	return Ref(id, "candidate")
}

// pins returns the refs that keep an event's commits from git's garbage collector.
func pins(id sprints.ID, fact sprints.Fact) []gitops.RefUpdate {
	pin := func(commit gitops.Hash, ref gitops.Ref) []gitops.RefUpdate {
		if commit == "" {
			return nil
		}
		return []gitops.RefUpdate{{Ref: ref, New: commit, Force: true}}
	}
	keep := func(commit gitops.Hash) []gitops.RefUpdate { return pin(commit, SharedRef(id, commit)) }
	setAside := func(how string, story backlog.StoryID, work gitops.Hash) []gitops.RefUpdate {
		return pin(work, SavedRef(id, how, gitops.RefSafe(string(story))+"-"+work.Short()))
	}
	switch fact := fact.(type) {
	case sprints.Opened:
		return pin(fact.Base, Ref(id, "tip"))
	case sprints.Documented:
		return pin(fact.Commit, Ref(id, "tip"))
	case sprints.Recorded:
		return pin(fact.Commit, RecordRef(id))
	case sprints.Sealed:
		return pin(fact.Commit, Ref(id, "close"))
	case sprints.Landed:
		return append(pin(fact.Commit, Ref(id, "tip")), pin(fact.Work, Ref(id, "landed", string(fact.Work)))...)
	case sprints.Adopted:
		return pin(fact.Commit, Ref(id, "tip"))
	case sprints.Claimed:
		pins := pin(fact.Claim.Commit, Ref(id, "stories", gitops.RefSafe(string(fact.Story))))
		if fact.Claim.Shared != "" {
			pins = append(pins, keep(fact.Claim.Base)...)
		}
		return pins
	case sprints.StoryRecalled:
		return setAside("recalled", fact.Story, fact.Work)
	case sprints.StoryResolved:
		return setAside("resolved", fact.Story, fact.Work)
	case sprints.StoryHandedIn:
		return setAside("handed-in", fact.Story, fact.Commit)
	case sprints.Answered:
		return setAside("given-back", fact.Story, fact.Work)
	case sprints.StoryInherited:
		return append(keep(fact.Head), keep(fact.Draft)...)
	case sprints.SentBack:
		return keep(fact.Incoming)
	case sprints.StoryAdded:
		return keep(fact.Incoming)
	case sprints.BaseChecked:
		if fact.Spec == nil {
			return nil
		}
		return keep(fact.Check.Commit)
	case sprints.PullPushed:
		return pin(fact.Head, Ref(id, "pushed", gitops.RefSafe("of-"+string(fact.Story))))
	default:
		return nil
	}
}
