package sprints

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Closing is the part of a State that says how far the review, the audit, the retro and the close have come.
type Closing struct {
	// Reviewed means that review.md describes the current product.
	Reviewed bool
	Audits   []Audit
	// Retro is set when the retro is written, and EarlierRetro outlasts a reopening.
	Retro, EarlierRetro *RetroWritten
	// CloseCommit is the tip with the final documents, as of the last time that the sprint was sealed.
	CloseCommit Hash
	// Tags has a tag for each close commit that the sprint closed on, oldest first.
	Tags []CloseTag

	audited, sealed bool
	// reentries counts the audits that added lanes since the user's last answer.
	reentries int
}

// CloseTag is the annotated tag on a close commit. It never moves.
type CloseTag struct {
	Name           string
	Object, Commit Hash
}

// Tag returns the latest close tag, or the zero CloseTag.
func (c Closing) Tag() CloseTag {
	if len(c.Tags) == 0 {
		return CloseTag{}
	}
	return c.Tags[len(c.Tags)-1]
}

// NextTag is the name of the tag that the sprint's next close commit gets.
func NextTag(s State) string { return s.Config.Tag.Name(s.ID.Label(), len(s.Tags)+1) }

// Audit returns the latest audit, or the zero Audit.
func (c Closing) Audit() Audit {
	if len(c.Audits) == 0 {
		return Audit{}
	}
	return c.Audits[len(c.Audits)-1]
}

// Audited reports whether the current product has passed its audit.
func (c Closing) Audited() bool { return c.audited }

// Sealed reports whether the current product has its close commit.
func (c Closing) Sealed() bool { return c.sealed }

// reopen invalidates everything that was concluded about the sprint as a whole.
func (s *State) reopen() {
	s.Reviewed, s.audited, s.Retro, s.sealed = false, false, nil, false
	s.Calls.Clear(calls.Assignee{Role: roles.Auditor}, calls.Assignee{Role: roles.ProductOwner}, calls.Assignee{Role: roles.RetroWriter}, calls.Assignee{Role: roles.GateMeasurer})
	s.Stops.liftGateStop()
}

// ReviewWritten means that the Definition of Done is in the record.
type ReviewWritten struct{}

func (ReviewWritten) validate(s *State) error {
	if err := requireCeremony(s, InReview, "the Definition of Done"); err != nil {
		return err
	}
	if len(s.Stories.Delivered()) == 0 {
		return Refuse("no story has landed, so there is nothing to review")
	}
	return nil
}

func (ReviewWritten) apply(s *State, _ time.Time) error {
	s.Reviewed = true
	return nil
}

// ConcludeReview returns the fact that ends the review. A sprint that has dropped every story is aborted instead.
func ConcludeReview(s State) Fact {
	if len(s.Stories.Delivered()) == 0 {
		return Aborted{Reason: "Every story was dropped, so there is nothing to audit or to tag."}
	}
	return ReviewWritten{}
}

// RetroWritten holds the retro agent's report and lessons, or in Gap why there are none.
type RetroWritten struct {
	Report  string           `json:"report,omitempty"`
	Lessons []lessons.Lesson `json:"lessons,omitempty"`
	Gap     string           `json:"gap,omitempty"`
	// Mined are the failures that the program found repeated in the transcripts.
	Mined []Repeat `json:"transcript_repeats,omitempty"`
}

func (RetroWritten) validate(s *State) error { return requireCeremony(s, InRetro, "the retro") }

func (f RetroWritten) apply(s *State, _ time.Time) error {
	s.Retro, s.EarlierRetro = &f, &f
	s.Calls.Clear(calls.Assignee{Role: roles.RetroWriter})
	return nil
}

// Repeat is a failure that came up in more than one call or run of checks.
type Repeat struct {
	// Text is what failed the first time, and how.
	Text  string `json:"text"`
	Count int    `json:"count"`
	// Where names the first few.
	Where []string `json:"where"`
}

func (r Repeat) String() string {
	where := strings.Join(r.Where, ", ")
	if r.Count > len(r.Where) {
		where += ", …"
	}
	return fmt.Sprintf("%d times (%s), %s", r.Count, where, r.Text)
}

// Sealed means that the sprint has its close commit, and only the tag is missing.
type Sealed struct {
	// Commit is empty where it is the tip.
	Commit Hash `json:"commit,omitempty"`
}

func (Sealed) validate(s *State) error {
	if err := requireCeremony(s, InClose, "the close commit"); err != nil {
		return err
	}
	if gateRegressed(s) {
		return Refuse("%s gets no close commit while a gate does not pass", s.ID)
	}
	return nil
}

func (f Sealed) apply(s *State, _ time.Time) error {
	s.CloseCommit = cmp.Or(f.Commit, s.Tip)
	s.sealed = true
	return nil
}

// Closed is a sprint's last event, unless it is then offered, revised or updated.
type Closed struct {
	// Tag is the id of the tag object.
	Tag Hash `json:"tag"`
}

func (f Closed) validate(s *State) error {
	switch {
	case s.AwaitsPull(""), !s.IsSprint() && (s.Ceremony() != InClose || !s.Delivery.On() || f.Tag != ""):
		return Refuse("%s has yet to get through its pull request", s.ID)
	case !s.IsSprint():
		return nil
	case s.sealed && s.Tag().Commit == s.CloseCommit && f.Tag != s.Tag().Object:
		return Refuse("the close tag of %s never moves", s.ID)
	case !s.sealed || s.Phase != phases.Archived:
		return Refuse("%s is in %s, and closes only after its audit, its retro and its close commit", s.ID, s.Ceremony())
	case f.Tag == "":
		return Refuse("%s closes only with its tag", s.ID)
	default:
		return nil
	}
}

func (f Closed) apply(s *State, _ time.Time) error {
	if f.Tag != s.Tag().Object {
		s.Tags = immutable.Append(s.Tags, CloseTag{Name: NextTag(*s), Object: f.Tag, Commit: s.CloseCommit})
	}
	s.closed = true
	s.Stops = nil
	return nil
}
