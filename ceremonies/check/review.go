package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/lane"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/survey"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Review is what the reviewers say of a change.
type Review struct {
	// Depth is the one that was asked for, unless the proof called for more.
	Depth   config.ReviewMode `json:"depth"`
	Outcome verdicts.Verdict  `json:"outcome"`
	// Reports has one for each call.
	Reports  []ReviewerReport `json:"reports"`
	Findings []Finding        `json:"findings"`
	// USD is what Spent counts against the budget in dollars.
	USD   float64     `json:"usd"`
	Spent calls.Spend `json:"-"`
}

// ReviewerReport is what one reviewer wrote.
type ReviewerReport struct {
	Role   roles.Role `json:"role"`
	Passes bool       `json:"passes"`
	Text   string     `json:"text"`
}

// Finding is a reviewer's. Path and Line are left out where it names none.
type Finding struct {
	Severity verdicts.Severity `json:"severity"`
	Text     string            `json:"text"`
	Path     string            `json:"path,omitempty"`
	Line     int               `json:"line,omitempty"`
	By       roles.Role        `json:"by"`
	// Repro is a command that was seen to fail on the change, and exits 0 once the fault is fixed.
	Repro string `json:"repro,omitempty"`
}

// The names under which the reviewers see the change.
const (
	journalID = "check"
	storyID   = "CHANGE"
)

// maxDescription bounds the commit messages that the reviewers are given, in bytes.
const maxDescription = 16 << 10

// review adds the reviewers' verdict. They work as for pr review, in a journal that is not stored.
func (c *checker) review(ctx context.Context, r *Report, jobs runner.Runner, change survey.Change, found survey.Result) error {
	s, err := c.openJournal(ctx, jobs, change)
	if err != nil {
		return err
	}
	var round sprints.Round
	err = s.Supervise(ctx, func(context.Context) {}, func(ctx context.Context) (err error) {
		round, err = (&lane.Lane{Sprint: s}).ReviewSurveyed(ctx, s.Journal.State().Story(storyID), found)
		return err
	})
	if err != nil {
		if !blocked(round) {
			return withFinished(err, round)
		}
		r.Notes = append(r.Notes, unfinishedNote(err))
	}
	r.Review = newReview(round, s.Journal.State().Budget().Spent())
	r.Review.Depth = cmp.Or(r.Review.Depth, c.Review)
	if r.Review.Outcome != verdicts.Pass {
		r.OK, r.Fault = false, FaultReview
	}
	return nil
}

func (c *checker) openJournal(ctx context.Context, jobs runner.Runner, change survey.Change) (*session.Sprint, error) {
	description, err := c.describe(ctx)
	if err != nil {
		return nil, err
	}
	story, err := change.Story(ctx, c.repo, storyID, "in "+c.change.Name)
	if err != nil {
		return nil, err
	}
	return session.InMemory(ctx, c.repo, jobs, session.CreateOptions[sprints.State]{
		Params: sprints.Params{
			ID: journalID, Purpose: sprints.ForReview, Goal: jobs.Secrets.Redact(description), Branch: c.change.Name, Base: change.Base, Settings: c.settings,
		},
		Note: c.Note, Observe: c.Observe,
		First: func(_ job.Runner, params sprints.Params) ([]sprints.Fact, error) {
			delivery := sprints.DeliveryChosen{Delivery: sprints.Delivery{Mode: sprints.SprintPull}}
			return append([]sprints.Fact{sprints.Open(params), delivery}, story...), nil
		},
	})
}

// describe says what the change sets out to do, which only its commits can tell.
func (c *checker) describe(ctx context.Context) (string, error) {
	var messages []string
	if c.change.head != "" {
		commits, err := c.repo.Commits(ctx, gitops.Range{From: c.change.Base, To: c.change.head})
		if err != nil {
			return "", err
		}
		for _, commit := range commits {
			messages = append(messages, strings.TrimSpace(commit.Message))
		}
	}
	description := text.Head(strings.Join(messages, "\n\n"), maxDescription)
	if c.change.Uncommitted {
		description += "\n\nUncommitted changes, which have no description: their code and tests have to show what they are for."
	}
	return strings.TrimSpace(description), nil
}

// explainStop words a stop for someone who has no sprint to answer or resume.
func explainStop(stop *sprints.Stop) error {
	if stop.Cause == sprints.CauseBudget {
		return errors.New("the checks and the proof hold, and the budget does not cover the review: raise it with --max-budget-usd or --max-budget-tokens")
	}
	return fmt.Errorf("the checks and the proof hold, and the review stopped (%s): %s\nFix that and run it again, or leave out --review", stop.Cause, strings.TrimSpace(stop.Detail))
}

func newReview(round sprints.Round, spent calls.Spend) *Review {
	review := &Review{Depth: round.ReviewMode(), Outcome: round.Outcome(), Findings: []Finding{}, USD: spent.Total().USD, Spent: spent}
	for _, report := range round.Reports() {
		review.Reports = append(review.Reports, ReviewerReport{Role: report.Role, Passes: report.Passes(), Text: report.Report})
	}
	for _, finding := range round.Findings() {
		own := Finding{Severity: finding.Severity, By: finding.By}
		own.Path, own.Line, own.Text = finding.Place()
		if finding.Repro.Confirmed() {
			own.Repro = finding.Repro.Command
		}
		review.Findings = append(review.Findings, own)
	}
	return review
}
