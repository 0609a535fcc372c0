package journal

import (
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// pins returns the refs that keep an event's commits from git's garbage collector.
func pins(id sprints.ID, fact sprints.Fact) []gitops.RefUpdate {
	pin := func(commit gitops.Hash, name ...string) []gitops.RefUpdate {
		return []gitops.RefUpdate{{Ref: Ref(id, name...), New: commit, Force: true}}
	}
	keep := func(commit gitops.Hash) []gitops.RefUpdate {
		if commit == "" {
			return nil
		}
		return pin(commit, "shared", string(commit))
	}
	setAside := func(how string, story backlog.StoryID, work gitops.Hash) []gitops.RefUpdate {
		if work == "" {
			return nil
		}
		return pin(work, "saved", how, gitops.RefSafe(string(story))+"-"+work.Short())
	}
	switch fact := fact.(type) {
	case sprints.Opened:
		return pin(fact.Base, "tip")
	case sprints.Documented:
		return pin(fact.Commit, "tip")
	case sprints.Landed:
		return pin(fact.Commit, "tip")
	case sprints.Adopted:
		return pin(fact.Commit, "tip")
	case sprints.Claimed:
		pins := pin(fact.Claim.Commit, "stories", gitops.RefSafe(string(fact.Story)))
		if fact.Claim.Shared != "" {
			pins = append(pins, keep(fact.Claim.Base)...)
		}
		return pins
	case sprints.StoryRecalled:
		return setAside("recalled", fact.Story, fact.Work)
	case sprints.StoryResolved:
		return setAside("resolved", fact.Story, fact.Work)
	case sprints.StoryInherited:
		return append(keep(fact.Head), keep(fact.Draft)...)
	case sprints.SentBack:
		return keep(fact.Incoming)
	case sprints.StoryAdded:
		return keep(fact.Incoming)
	case sprints.PullPushed:
		return pin(fact.Head, "pushed", gitops.RefSafe("of-"+string(fact.Story)))
	default:
		return nil
	}
}
