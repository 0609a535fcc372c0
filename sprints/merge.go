package sprints

import (
	"cmp"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Mainline is the part of a State that says what is on the sprint branch.
type Mainline struct {
	// Tip is where the sprint branch belongs, and Product the product tree there.
	Tip, Product Hash
	// History lists the merges that changed the product, oldest first.
	History []Merge
	// Record is the latest commit of the documents, which is on no branch.
	Record Hash

	green *greenTree
}

// Green returns the results of the checks on a product tree that has passed them all.
func (m Mainline) Green(product Hash) (pipeline.CheckResults, bool) {
	for tree := m.green; tree != nil; tree = tree.before {
		if tree.product == product {
			return tree.results, true
		}
	}
	return nil, false
}

// greenTree is a product tree that has passed. They form a list, which a new
// state extends without copying it.
type greenTree struct {
	product Hash
	results pipeline.CheckResults
	before  *greenTree
}

// Merge is a change to the product that the merge queue let onto the sprint branch.
type Merge struct {
	// Story is empty for commits that the user adopted.
	Story backlog.StoryID `json:"story,omitempty"`
	// Commit adds the changes of Work to From, the tip before it and its first parent.
	From    Hash `json:"from"`
	Work    Hash `json:"work"`
	Commit  Hash `json:"commit"`
	Product Hash `json:"product"`
	// Origin says where adopted commits come from, if not from the local sprint branch.
	Origin string `json:"origin,omitempty"`
}

// validate refuses a merge onto another tip, or of a tree that has not passed the
// checks. Two cases are left to CI: adopted commits when checks run remotely, and
// the head that the author of someone else's pull request pushed.
func (m Merge) validate(s *State) error {
	needsChecks := m.Story != "" || !s.Config.ChecksRemotely() && (s.Purpose != ForFix || m.Commit != m.Work)
	if _, green := s.Green(m.Product); !green && needsChecks {
		return Refuse("the checks have not passed on the merged tree %s", m.Product.Short())
	}
	return requireTip(s, m.From, m.Commit)
}

func addMerge(s *State, m Merge) {
	s.Tip, s.Product = m.Commit, m.Product
	s.History = immutable.Append(s.History, m)
	s.reopen()
}

// Landed puts a round's commit on the sprint branch.
type Landed struct {
	Merge
}

func (f Landed) validate(s *State) error {
	story, err := requireStep(s, f.Story, pipeline.StepLand)
	if err != nil {
		return err
	}
	if judged := story.Round().Claim.Commit; f.Work != judged {
		return Refuse("the verdicts on %s are about %s, not %s", story.ID, judged.Short(), f.Work.Short())
	}
	if !story.Output.IsCode() {
		return Refuse("%s is a %s lane, and lands no commit", story.ID, story.Output)
	}
	if s.AwaitsPull(story.ID) {
		return Refuse("%s has yet to get through its pull request", story.ID)
	}
	if err := requireRead(s, story); err != nil {
		return err
	}
	return f.Merge.validate(s)
}

func (f Landed) apply(s *State, _ time.Time) error {
	return s.editClaimed(f.Story, func(story *Story, round *Round) {
		round.Landing = f.Commit
		story.Incoming = ""
		addMerge(s, f.Merge)
		noteMergedBase(s, story, *round)
		markChangedTests(s, story.ID, *round)
	})
}

// Adopted takes in commits that someone else put on the sprint branch.
type Adopted struct {
	Merge
}

func (f Adopted) validate(s *State) error {
	if f.Story != "" {
		return Refuse("adopted commits belong to no story")
	}
	return f.Merge.validate(s)
}

func (f Adopted) apply(s *State, _ time.Time) error {
	s.MergedElsewhere = nil
	addMerge(s, f.Merge)
	return nil
}

// Squashes reports whether a story lands as one commit. One with a pull request of
// its own is merged, since that is how GitHub learns of the landing.
func (s State) Squashes() bool {
	return s.Config.Land == config.LandSquash && s.Delivery.Mode != StoryPulls
}

// Documents returns the commit that has the sprint's documents as they stand, over its product.
func (s State) Documents() Hash {
	if s.sealed {
		return s.CloseCommit
	}
	return cmp.Or(s.Record, s.Tip)
}

// Recorded names the commit that has the sprint's documents.
type Recorded struct {
	Commit Hash `json:"commit"`
}

func (f Recorded) validate(s *State) error {
	if s.sealed {
		return Refuse("the close commit is the sprint's last")
	}
	if f.Commit == "" {
		return Refuse("the record of %s needs a commit", s.ID)
	}
	return nil
}

func (f Recorded) apply(s *State, _ time.Time) error {
	s.Record = f.Commit
	return nil
}

// Documented moves the tip to a commit that changes only documents: the close
// commit under `record: branch`, or a master plan's roadmap.
type Documented struct {
	From   Hash `json:"from"`
	Commit Hash `json:"commit"`
}

func (f Documented) validate(s *State) error {
	if s.sealed {
		return Refuse("the close commit is the sprint's last")
	}
	return requireTip(s, f.From, f.Commit)
}

func (f Documented) apply(s *State, _ time.Time) error {
	s.Tip = f.Commit
	return nil
}

func requireTip(s *State, from, to Hash) error {
	if from != s.Tip || to == "" {
		return Refuse("the sprint's tip is %s, not %s", s.Tip.Short(), from.Short())
	}
	return nil
}

// ReportFiled lands a lane's report as evidence, after its verifier has passed it.
type ReportFiled struct {
	Story backlog.StoryID `json:"story"`
}

func (f ReportFiled) validate(s *State) error {
	story, err := requireStep(s, f.Story, pipeline.StepLand)
	if err != nil {
		return err
	}
	if story.Output.IsCode() {
		return Refuse("%s must land a commit, not a report", story.ID)
	}
	return requireRead(s, story)
}

func (f ReportFiled) apply(s *State, _ time.Time) error {
	return s.editClaimed(f.Story, func(_ *Story, round *Round) {
		round.Filed = true
		s.reopen()
	})
}

// Checked is a run of the sprint's checks on a product tree.
type Checked struct {
	// Story is whom the run was for, if anyone.
	Story   backlog.StoryID       `json:"story,omitempty"`
	Product Hash                  `json:"product"`
	Results pipeline.CheckResults `json:"results"`
	Busy    config.Duration       `json:"busy,omitempty"`
}

func (f Checked) apply(s *State, _ time.Time) error {
	addBusy(s, f.Busy)
	complete := slices.EqualFunc(f.Results, s.Config.Checks, func(r pipeline.CheckResult, c config.Check) bool { return r.Check == c })
	if (complete || s.Config.ChecksRemotely()) && f.Results.Passed() {
		s.green = &greenTree{f.Product, f.Results, s.green}
	}
	return nil
}
