package sprints

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/entries"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Story is a backlog item and all that has happened to it.
type Story struct {
	backlog.Spec
	// FixesBase marks the story that has to turn a red base green.
	FixesBase bool
	// Iteration marks a lane that was opened to raise the match.
	Iteration bool
	// Revision marks a change that the user asked of the closed sprint.
	Revision bool
	// MergesBase is the commit of the base branch that the story was added to bring in.
	MergesBase Hash
	// TestsChangedBy lists the later stories that changed the tests which proved this one.
	TestsChangedBy []backlog.StoryID
	// Inherited is what a fork's story brought along.
	Inherited StoryInherited

	Design *Design
	// DesignFault is why its last design was returned, and DesignReturns how often that happened.
	DesignFault   string
	DesignReturns int
	// Refinement is what its tech lead asks of the product owner.
	Refinement string

	// Incoming is a commit from outside the sprint that its next landing has to bring.
	Incoming Hash

	// Assignment rises whenever the user takes the story from whoever has it.
	Assignment int
	UserWork   UserWork

	// Depth is the least review that it needs, whatever the configuration says. It never falls.
	Depth pipeline.Depth

	Rounds  []Round
	Dropped bool
	Spend   calls.Spend

	// attemptsFrom is how many rounds came before the current set of attempts.
	attemptsFrom int
}

// Step returns what has to happen to the story next.
func (s *Story) Step() pipeline.Step {
	switch {
	case s.Dropped && (len(s.Landings()) == 0 || s.last().Removal && s.last().Landing != ""):
		return pipeline.StepCancelled
	case s.Dropped && !s.last().Removal:
		return pipeline.StepRevert
	case s.Design == nil:
		return pipeline.StepDesign
	case !s.Released():
		return pipeline.StepQueued
	default:
		return s.last().step()
	}
}

// Judging reports whether the story has handed in a commit that is yet to pass its pipeline.
func (s *Story) Judging() bool { return s.Released() && s.last().Pipeline.Has(s.Step()) }

// Unfinished reports whether the sprint still waits for the story.
func (s *Story) Unfinished() bool {
	step := s.Step()
	return step != pipeline.StepLanded && step != pipeline.StepCancelled
}

// Round returns the story's latest round, or the zero Round.
func (s *Story) Round() Round {
	if len(s.Rounds) == 0 {
		return Round{}
	}
	return *s.last()
}

func (s *Story) last() *Round {
	return &s.Rounds[len(s.Rounds)-1]
}

// Earlier lists the rounds before the latest.
func (s *Story) Earlier() []Round {
	return s.Rounds[:max(len(s.Rounds)-1, 0)]
}

// Landings lists the rounds in which the story's work landed, oldest first.
func (s *Story) Landings() []Round {
	var landed []Round
	for _, round := range s.Rounds {
		if round.Landing != "" && !round.Removal {
			landed = append(landed, round)
		}
	}
	return landed
}

// MergingBase reports whether the commit that the story has to merge is that of the base branch.
func (s *Story) MergingBase() bool { return s.MergesBase != "" && s.Incoming == s.MergesBase }

// Revertible lists the landings that dropping the story takes off the branch. One that
// merged others' commits stays: git would hold those for merged, and drop them from the base.
func (s *Story) Revertible() []Round {
	return slices.DeleteFunc(s.Landings(), func(round Round) bool { return round.Incoming != "" })
}

// Reopening returns why the story went back after it was last completed, or nil.
func (s *Story) Reopening() *pipeline.Rejection {
	for _, round := range slices.Backward(s.Rounds) {
		if round.Finished() && !round.Removal {
			return round.Rejection
		}
	}
	return nil
}

// Attempts counts the rounds in which an implementer ran. A call that was cut
// short does not count, and a round that was overtaken is one attempt with the next.
func (s *Story) Attempts() int {
	n, goingOn := 0, false
	for _, round := range s.Rounds {
		started := round.Counts() || round.Attempted && round.Overtaken()
		if started && !goingOn {
			n++
		}
		goingOn = (started || goingOn) && !round.Counts() && !round.Finished() && !round.Recalled
	}
	return n
}

func attemptsIn(rounds []Round) int {
	n := 0
	for _, round := range rounds {
		if round.Counts() {
			n++
		}
	}
	return n
}

// AttemptsLeft is how many more rounds the story may start without the user.
func (s *Story) AttemptsLeft(limit int) int {
	return max(limit-attemptsIn(s.Rounds[s.attemptsFrom:]), 0)
}

// stallRounds is three, so that an implementer who disputes a finding in the
// second round hears that the dispute failed before it is stopped.
const stallRounds = 3

// Stalled reports whether the last rounds all failed at one step with one tree.
func (s *Story) Stalled() bool {
	recent := s.Rounds[s.attemptsFrom:]
	if len(recent) < stallRounds || s.Round().Rejection == nil {
		return false
	}
	last := s.Round()
	return !slices.ContainsFunc(recent[len(recent)-stallRounds:], func(r Round) bool {
		return r.Rejection == nil || r.Rejection.Step != last.Rejection.Step || r.Claim == nil || last.Claim == nil || r.Claim.Product != last.Claim.Product
	})
}

// Dependencies are those of the backlog and those that the design added.
func (s *Story) Dependencies() []backlog.StoryID {
	all := slices.Clone(s.DependsOn)
	if s.Design != nil {
		for _, id := range s.Design.DependsOn {
			if !slices.Contains(all, id) {
				all = append(all, id)
			}
		}
	}
	return all
}

// Released reports whether the story's lane has started, and has not been recalled.
func (s *Story) Released() bool { return len(s.Rounds) > 0 && !s.last().Recalled }

// Work is the commit that holds all of the story's unlanded work, or "".
func (s *Story) Work() Hash {
	round := s.Round()
	switch {
	case s.UserWork.Commit != "":
		return s.UserWork.Commit
	case round.Finished() || !s.Output.IsCode():
		return ""
	case round.Draft != "":
		return round.Draft
	case round.Attempted || round.CutOff || round.ByUser || len(s.Rounds) > 1:
		return round.Head
	default:
		return ""
	}
}

// Unlanded returns the story's last commit that has not landed, and the uncommitted work on it. Either may be "".
func (s *Story) Unlanded() (head, draft Hash) {
	switch round := s.Round(); {
	case s.UserWork.Commit != "":
		return s.UserWork.Commit, ""
	case len(s.Rounds) == 0:
		return s.Inherited.Head, s.Inherited.Draft
	case round.Finished():
		return "", ""
	default:
		return round.Head, round.Draft
	}
}

// RecalledWork is the commit that holds what the story had when it was last recalled with any work, or "".
func (s *Story) RecalledWork() Hash {
	for _, round := range slices.Backward(s.Rounds) {
		if round.Recalled && round.Output.IsCode() && (round.Draft != "" || round.Head != round.tip) {
			return cmp.Or(round.Draft, round.Head)
		}
	}
	return ""
}

// keepLateWork gives a round that the user ended what its implementer had when its call was stopped.
func (s *Story) keepLateWork(call calls.Call) {
	if call.Role != roles.Implementer || call.Result.Commit == "" || call.Assignment == s.Assignment {
		return
	}
	for i, round := range slices.Backward(s.Rounds) {
		if round.assignment == call.Assignment && round.Claim == nil && !round.Finished() {
			s.Rounds[i].Head = call.Result.Commit
			s.Rounds[i].Draft = call.Result.Draft
			s.Rounds[i].CutOff = true
			return
		}
	}
}

// Hints returns what the story says about who should implement it. A nil story says nothing.
func (s *Story) Hints() (hints calls.Hints) {
	if s == nil {
		return hints
	}
	if s.Design != nil {
		hints.Specialist = s.Design.Specialist
	}
	for _, round := range s.Rounds {
		if round.Counts() && round.Rejection != nil {
			hints.FailedAttempts++
		}
	}
	return hints
}

func (s *Story) hasText(spec backlog.Spec) bool {
	return strings.TrimSpace(s.Text) == strings.TrimSpace(spec.Text)
}

// inProgress reports whether the story has started work that has not landed.
func (s *Story) inProgress() bool {
	return s.Released() && !s.Round().Finished()
}

// sharesFiles reports whether two designs could touch one file. A list such as a changelog
// does not count, since the merge queue settles what both add to it.
func (s *Story) sharesFiles(other *Story) bool {
	if !s.Output.IsCode() || !other.Output.IsCode() {
		return false
	}
	if s.Design == nil || other.Design == nil || len(s.Design.Files) == 0 || len(other.Design.Files) == 0 {
		return true
	}
	exclusive := func(file string) bool { return !entries.IsList(file) }
	return glob.Overlap(immutable.Filter(s.Design.Files, exclusive), immutable.Filter(other.Design.Files, exclusive))
}

// Completion says how a lane came to count as completed.
type Completion string

// The completions.
const (
	ByMerge  Completion = "merged"
	ByReport Completion = "reported"
	ByHand   Completion = "resolved"
)

// Completion is empty until the lane is completed.
func (s *Story) Completion() Completion {
	switch round := s.Round(); {
	case s.Step() != pipeline.StepLanded:
		return ""
	case round.Resolution != "":
		return ByHand
	case round.Filed:
		return ByReport
	default:
		return ByMerge
	}
}

// LaneState is a story's state in one word.
type LaneState string

// The lane states.
const (
	LanePlanned    LaneState = "planned"
	LaneReady      LaneState = "ready"
	LaneActive     LaneState = "active"
	LaneBlocked    LaneState = "blocked"
	LaneInReview   LaneState = "in_review"
	LaneFixing     LaneState = "fixing"
	LaneMergeReady LaneState = "merge_ready"
	LaneCompleted  LaneState = "completed"
	LaneCancelled  LaneState = "cancelled"
)

// Lane returns the story's state in one word.
func (s State) Lane(story *Story) LaneState {
	switch step := story.Step(); {
	case s.Stops.Of(story.ID) != nil:
		return LaneBlocked
	case step == pipeline.StepLanded:
		return LaneCompleted
	case step == pipeline.StepCancelled:
		return LaneCancelled
	case step == pipeline.StepDesign, step == pipeline.StepQueued && len(s.Awaited(story)) > 0:
		return LanePlanned
	case step == pipeline.StepQueued:
		return LaneReady
	case step == pipeline.StepImplement && (len(story.Rounds) == 1 || story.previous().Recalled):
		return LaneActive
	case step == pipeline.StepImplement, step == pipeline.StepRework, step == pipeline.StepRevert:
		return LaneFixing
	case step == pipeline.StepLand:
		return LaneMergeReady
	default:
		return LaneInReview
	}
}

// Stories are a sprint's stories, in backlog order.
type Stories []*Story

// allDropped reports whether every story was dropped, so the sprint can only be aborted.
func (all Stories) allDropped() bool {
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

func (all Stories) where(keep func(*Story) bool) Stories {
	var kept Stories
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
		if story.inProgress() {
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
			if wave, placed := waveOf[id]; placed {
				n = max(n, wave+1)
			}
		}
		for n < len(waves) && slices.ContainsFunc(waves[n], story.sharesFiles) {
			n++
		}
		if n == len(waves) {
			waves = append(waves, nil)
		}
		waves[n] = append(waves[n], story)
		waveOf[story.ID] = n
	}
	return waves
}

// chainLengths returns, for each story, the length of the longest chain of dependents that starts at it.
func chainLengths(stories []*Story) map[backlog.StoryID]int {
	dependents := map[backlog.StoryID][]backlog.StoryID{}
	for _, story := range stories {
		for _, id := range story.Dependencies() {
			dependents[id] = append(dependents[id], story.ID)
		}
	}
	lengths := make(map[backlog.StoryID]int, len(stories))
	var measure func(backlog.StoryID) int
	measure = func(id backlog.StoryID) int {
		if lengths[id] == 0 {
			longest := 0
			for _, dependent := range dependents[id] {
				longest = max(longest, measure(dependent))
			}
			lengths[id] = longest + 1
		}
		return lengths[id]
	}
	for _, story := range stories {
		measure(story.ID)
	}
	return lengths
}
