package sprints

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Stories are a sprint's, in backlog order.
type Stories []*Story

// emptied reports whether every story was dropped, which leaves only the abort.
func (all Stories) emptied() bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(story *Story) bool { return story.Step() != pipeline.StepCancelled })
}

// Iterations counts the lanes that were opened to raise the match.
func (all Stories) Iterations() int {
	return len(all.where(func(story *Story) bool { return story.Iteration }))
}

// Unrefined lists the stories whose criteria a tech lead sent back.
func (all Stories) Unrefined() []*Story {
	return all.where(func(story *Story) bool { return story.Refinement != "" })
}

// IDs lists the stories in backlog order.
func (all Stories) IDs() []backlog.StoryID {
	ids := make([]backlog.StoryID, len(all))
	for i, story := range all {
		ids[i] = story.ID
	}
	return ids
}

// Delivered lists the stories that have landed and are still wanted.
func (all Stories) Delivered() []*Story {
	return all.where(func(story *Story) bool { return story.Step() == pipeline.StepLanded })
}

// wanted lists the stories that were not dropped.
func (all Stories) wanted() []*Story {
	return all.where(func(story *Story) bool { return !story.Dropped })
}

func (all Stories) where(keep func(*Story) bool) []*Story {
	var kept []*Story
	for _, story := range all {
		if keep(story) {
			kept = append(kept, story)
		}
	}
	return kept
}

func (all Stories) dependents(id backlog.StoryID) []backlog.StoryID {
	var ids []backlog.StoryID
	for _, story := range all {
		if slices.Contains(story.Dependencies(), id) {
			ids = append(ids, story.ID)
		}
	}
	return ids
}

// byUrgency orders the unfinished stories: those under way, then the heads of
// the longest remaining chains, then by the backlog.
func (all Stories) byUrgency() []*Story {
	stories := all.where((*Story).Unfinished)
	chain := chainLengths(stories)
	rank := func(story *Story) int {
		if story.underWay() {
			return chain[story.ID] + len(stories)
		}
		return chain[story.ID]
	}
	slices.SortStableFunc(stories, func(a, b *Story) int { return cmp.Compare(rank(b), rank(a)) })
	return stories
}

// Waves groups the stories for people to read: each comes after its
// dependencies, and beside none that shares its files.
func (all Stories) Waves() [][]*Story {
	stories := all.wanted()
	chain := chainLengths(stories)
	// A dependency heads a longer chain than its dependents, so it is placed first.
	slices.SortStableFunc(stories, func(a, b *Story) int { return cmp.Compare(chain[b.ID], chain[a.ID]) })

	var waves [][]*Story
	waveOf := map[backlog.StoryID]int{}
	for _, story := range stories {
		n := 0
		for _, id := range story.Dependencies() {
			n = max(n, waveOf[id]+1)
		}
		for n < len(waves) && slices.ContainsFunc(waves[n], story.sharesFiles) {
			n++
		}
		if n == len(waves) {
			waves = append(waves, nil)
		}
		waves[n], waveOf[story.ID] = append(waves[n], story), n
	}
	return waves
}
