package sprints

import (
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Merge is a change to the product that the merge queue let onto the sprint branch.
type Merge struct {
	// Story is empty for commits that the user adopted.
	Story backlog.StoryID `json:"story,omitempty"`
	// Commit merges Work into From, the tip before it.
	From    Hash `json:"from"`
	Work    Hash `json:"work"`
	Commit  Hash `json:"commit"`
	Product Hash `json:"product"`
	// Origin says where adopted commits come from, if not from the local sprint branch.
	Origin string `json:"origin,omitempty"`
}

// needsChecks reports whether the merged tree must have passed the sprint's
// checks. CI is left to judge what cannot be checked here, and the head that
// its author gave someone else's pull request.
func (s State) needsChecks(m Merge) bool {
	return m.Story != "" || !s.Config.ChecksRemotely() && (s.Purpose != ForFix || m.Commit != m.Work)
}

func (s *State) merge(m Merge) error {
	if _, green := s.Green(m.Product); !green && s.needsChecks(m) {
		return refuse("the checks have not passed on the merged tree %s", m.Product.Short())
	}
	if err := s.moveTip(m.From, m.Commit); err != nil {
		return err
	}
	s.Product, s.History = m.Product, immutable.Append(s.History, m)
	s.reopen()
	return nil
}

// Landed puts a round's commit on the sprint branch.
type Landed struct {
	Merge
}

func (f Landed) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, pipeline.StepLand)
	if err != nil {
		return err
	}
	if judged := story.Round().Claim.Commit; f.Work != judged {
		return refuse("the verdicts on %s are about %s, not %s", story.ID, judged.Short(), f.Work.Short())
	}
	if !story.Output.IsCode() {
		return refuse("%s is a %s lane, and lands no commit", story.ID, story.Output)
	}
	if s.AwaitsPull(story.ID) {
		return refuse("%s has yet to get through its pull request", story.ID)
	}
	if err := s.requireHeeded(story); err != nil {
		return err
	}
	story.last().Landing, story.Incoming = f.Commit, ""
	return s.merge(f.Merge)
}

// Adopted takes in commits that someone else put on the sprint branch.
type Adopted struct {
	Merge
}

func (f Adopted) apply(s *State, _ time.Time) error {
	if f.Story != "" {
		return refuse("adopted commits belong to no story")
	}
	s.MergedElsewhere = nil
	return s.merge(f.Merge)
}

// Documented moves the tip to a commit that changes only the sprint's documents.
type Documented struct {
	From   Hash `json:"from"`
	Commit Hash `json:"commit"`
}

func (f Documented) apply(s *State, _ time.Time) error {
	if s.sealed {
		return refuse("the close commit is the sprint's last")
	}
	return s.moveTip(f.From, f.Commit)
}

func (s *State) moveTip(from, to Hash) error {
	if from != s.Tip || to == "" {
		return refuse("the sprint's tip is %s, not %s", s.Tip.Short(), from.Short())
	}
	s.Tip = to
	return nil
}
