package sprints

import (
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// maxDerivedTitle is how much of a longer text becomes a story's title.
const maxDerivedTitle = 72

const revisionDesign = "There is no design. Make the smallest change that does what the user asks, and update the tests and docs that it outdates."

// Revised reopens a closed sprint with one more story, which outranks the earlier
// ones. The sprint's tags stay where they are.
type Revised struct {
	Spec backlog.Spec `json:"story_spec"`
}

// NewRevision returns the fact that asks for a change, whose text becomes the story's one
// criterion. Cited are the items of carried work that it names.
func NewRevision(s State, change string, cited ...string) Revised {
	draft := backlog.Draft{ID: s.FreeID("REV"), Title: text.Clip(change, maxDerivedTitle), Kind: backlog.Chore, Criteria: []string{change}}
	if strings.Contains(change, "\n") {
		// A criterion is one line, which would spoil a list or a piece of code.
		draft.Notes = change
	}
	draft.Notes = strings.Join(append([]string{draft.Notes}, cited...), "\n\n")
	return Revised{Spec: draft.Over(backlog.Spec{})}
}

func (f Revised) validate(s *State) error {
	switch {
	case !s.IsSprint():
		return requireSprint(s, "branch of its own to revise")
	case !s.closed && len(s.Tags) > 0:
		return Refuse("%s is still working on an earlier change: `scrum resume %s` finishes that, and `scrum abort %[2]s` gives it up", s.ID, s.ID.Short())
	case !s.closed:
		return Refuse("%s has not closed, so there is nothing to revise yet: `scrum resume %s` carries it on, and `scrum lane add` gives it more work", s.ID, s.ID.Short())
	case s.Pull("").Outcome == PullMerged:
		return RefuseMerged(*s)
	case f.Spec.ID == "" || len(f.Spec.Criteria) != 1 || f.Spec.Criteria[0].Text == "":
		return Refuse("a revision needs an id and one criterion")
	default:
		return requireRoom(s)
	}
}

// RefuseMerged refuses more work on a sprint whose pull request is merged.
func RefuseMerged(s State) error {
	return Refuse(`%s is merged, and takes no more commits: start a new sprint with scrum "<goal>"`, s.Pull("").URL)
}

func requireRoom(s *State) error {
	if len(s.Stories) >= backlog.MaxStories {
		return Refuse("%s is at the limit of %d stories: fork it, or start another", s.ID, backlog.MaxStories)
	}
	return nil
}

func (f Revised) apply(s *State, at time.Time) error {
	story, err := reopenWith(s, StoryAdded{Spec: f.Spec, Design: &Design{Report: revisionDesign}}, at)
	if err != nil {
		return err
	}
	story.Revision = true
	s.baseSettled = ""
	s.Version++
	return nil
}

// reopenWith adds a story to a sprint that may have closed, and returns it for editing.
func reopenWith(s *State, added StoryAdded, at time.Time) (*Story, error) {
	if s.closed {
		s.lastClose = &closedState{Closing: s.Closing, tip: s.Tip, phase: s.Phase, planning: s.Planning, stories: s.Stories}
	}
	if err := added.apply(s, at); err != nil {
		return nil, err
	}
	s.closed = false
	return s.edit(added.Spec.ID)
}

// closedState is what reopening a closed sprint changes.
type closedState struct {
	Closing
	tip      Hash
	phase    phases.Phase
	planning Planning
	stories  Stories
}

// closeAgain puts a reopened sprint back as it was closed, if nothing has landed
// since, and reports whether it did. The stories that reopened it are cancelled.
func closeAgain(s *State) bool {
	last := s.lastClose
	if last == nil || last.tip != s.Tip || len(last.Tags) != len(s.Tags) {
		return false
	}
	added := slices.DeleteFunc(s.Stories.IDs(), func(id backlog.StoryID) bool { return slices.Contains(last.stories.IDs(), id) })
	s.Stories = slices.Clone(s.Stories)
	for _, story := range last.stories {
		if i, kept := s.position[story.ID]; kept {
			s.Stories[i] = story
		}
	}
	for _, id := range added {
		story, _ := s.edit(id)
		cancel(s, story)
	}
	s.Closing, s.Phase, s.Planning = last.Closing, last.phase, last.planning
	s.Stops, s.closed = nil, true
	s.Version++
	return true
}

// refuseClosed says how a closed journal can still be changed.
func refuseClosed(s *State) error {
	if !s.IsSprint() || s.Pull("").Outcome == PullMerged {
		return Refuse("%s is closed", s.ID)
	}
	return Refuse(`%s is closed: to change it, run scrum revise %s "<change>"`, s.ID, s.ID.Short())
}

// Revisions lists the revisions that the user has not dropped, oldest first.
func (all Stories) Revisions() []*Story {
	return all.where(func(story *Story) bool { return story.Revision && !story.Dropped })
}

// RevisionUnderWay reports whether an open sprint's latest revision asks for this
// change. To ask again, as after a crash, is then to resume.
func RevisionUnderWay(s State, change string) bool {
	revisions := s.Stories.Revisions()
	if s.Finished() || len(revisions) == 0 {
		return false
	}
	return slices.ContainsFunc(revisions[len(revisions)-1].Criteria, func(c backlog.Criterion) bool { return c.Text == text.OneLine(change) })
}

// WithoutSignOff returns an audit that needs no product owner, if the sprint was revised.
// Its user is deciding for themselves by then, so scope creep is left to them as a follow-up.
func WithoutSignOff(s State, audit Audit) Audit {
	if !slices.ContainsFunc(s.Stories, func(story *Story) bool { return story.Revision }) {
		return audit
	}
	for _, creep := range audit.Creep {
		audit.FollowUps = immutable.Append(audit.FollowUps, "Keep or remove this scope creep: "+creep.String())
	}
	audit.Creep = nil
	return audit
}

// Amends reports whether the story may change the tests that its sprint added.
func (s *Story) Amends() bool { return s.Revision || s.MergesBase != "" }

// Proved reports whether the story's first landing had tests that failed without its code.
func (s *Story) Proved() bool {
	landings := s.Landings()
	return len(landings) > 0 && landings[0].Proof != nil && landings[0].Proof.Strength.Shown()
}

// markChangedTests notes on earlier stories that a landing changed their tests, or that its removal put them back.
func markChangedTests(s *State, by backlog.StoryID, landing Round) {
	proof := pipeline.Proof{}
	if landing.Proof != nil {
		proof = *landing.Proof
	}
	for _, earlier := range s.Stories {
		switch marked := slices.Contains(earlier.TestsChangedBy, by); {
		case marked && landing.Removal:
			story, _ := s.edit(earlier.ID)
			story.TestsChangedBy = immutable.Filter(story.TestsChangedBy, func(id backlog.StoryID) bool { return id != by })
		case !marked && slices.Contains(proof.Outdates, string(earlier.ID)):
			story, _ := s.edit(earlier.ID)
			story.TestsChangedBy = immutable.Append(story.TestsChangedBy, by)
		}
	}
}

// DescribeUnproved says which criteria lost their proof when later stories changed their tests.
func DescribeUnproved(id backlog.StoryID, criteria []backlog.Criterion, changedBy []backlog.StoryID) string {
	ids := immutable.Map(criteria, func(c backlog.Criterion) backlog.CriterionID { return c.ID })
	return text.List(changedBy) + " changed the tests of " + string(id) + ", which leaves " + text.List(ids) + " unproved."
}
