// Package onboard has an agent work out how a project is tested, where detection
// cannot, and believes none of it until the commands have been run.
package onboard

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/baseline"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/consult"
	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

// Proposal is an onboarder's answer.
type Proposal struct {
	Project ecosystem.Project
	// Calls are the facts of its calls, for the sprint whose budget they count against.
	Calls []sprints.Fact
	Spent calls.Spend
}

// Propose asks the onboarder about a sprint's base and goal.
func Propose(ctx context.Context, repo *gitops.Repository, about sprints.Params, note progress.Note) (p Proposal, err error) {
	about.ID = runner.IDOf(roles.Onboarder)
	ciFiles := ecosystem.CIFiles(repo.Files(ctx, about.Base))
	question := caller.Question{
		Assignee: calls.Assignee{Role: roles.Onboarder}, Task: templates.Onboard,
		With:  func(prompt *data.Prompt) { prompt.CIFiles = ciFiles },
		Lacks: func(answer caller.Report) string { return lacks(about.Config, answer) },
	}
	keep := func(facts ...sprints.Fact) { p.Calls = append(p.Calls, immutable.Filter(facts, isCall)...) }
	answer, spent, err := consult.Consultation{About: about, Question: question, Note: note, Announced: true, Record: keep}.Ask(ctx, repo)
	if stop, stopped := errors.AsType[*sprints.Stop](err); stopped {
		return p, refusal("no way to test this project was found, and the onboarder proposed none. %s", stop.Detail)
	} else if err != nil {
		return p, err
	}
	if answer.Verdict == verdicts.NeedsClarification {
		return p, refusal("the onboarder cannot tell how this project is tested.\n\n%s", templates.Quote(answer.Prose))
	}
	p.Project, p.Spent = projectOf(report.ReadProposal(answer.Text)), spent
	return p, nil
}

func isCall(fact sprints.Fact) bool {
	switch fact.(type) {
	case sprints.CallStarted, sprints.CallFinished:
		return true
	default:
		return false
	}
}

// lacks says why a proposal could not be used with a configuration.
func lacks(c config.Config, answer caller.Report) string {
	if answer.Verdict != verdicts.Ready {
		return ""
	}
	proposal := report.ReadProposal(answer.Text)
	if _, tested := proposal.Checks.Named(config.TestCheck); !tested {
		return "it has no line `- CHECK: test — <command>`"
	}
	c.Checks, c.Tests, c.Workspace.Keep = proposal.Checks, proposal.Tests, proposal.Keep
	if err := config.Validate(c); err != nil {
		return err.Error()
	}
	return ""
}

func projectOf(proposal report.Proposal) ecosystem.Project {
	project := ecosystem.Project{Name: "by the onboarder", Tests: proposal.Tests, Keep: proposal.Keep}
	for _, check := range proposal.Checks {
		if check.Name == config.BuildCheck || check.Name == config.TestCheck {
			project.Checks = project.Checks.With(check)
		} else {
			project.Optional = append(project.Optional, check)
		}
	}
	if len(proposal.Setup) > 1 {
		proposal.Setup = immutable.Map(proposal.Setup, func(command string) string { return "(" + command + ")" })
	}
	project.Setup = strings.Join(proposal.Setup, " && ")
	return project
}

// Accept remembers a proposal if the base, which has tests, passed its checks, and
// if those fail once the tests are broken. Otherwise it says why not.
func Accept(ctx context.Context, jobs job.Runner, p Proposal, req baseline.Request, base baseline.Result) error {
	if failure, failed := base.Results.Failure(); failed {
		return refusal("the onboarder's proposal is not accepted: on a clean checkout, %s", baseline.Explain(ctx, req, failure))
	}
	tests, others, err := baseline.SplitFiles(ctx, req)
	switch {
	case err != nil:
		return err
	case len(tests) == 0:
		return refusal("the onboarder's proposal is not accepted: no file matches its test files, %s.", text.List(req.Config.Tests))
	case !slices.ContainsFunc(others, func(file string) bool { return !strings.HasPrefix(file, ".") }):
		return refusal("the onboarder's proposal is not accepted: it takes every file for a test.")
	}
	req.Note.Printf("Running them again with the tests broken, to see that they can fail.")
	if notices, err := noticesBrokenTests(ctx, jobs, req, base, tests); err != nil {
		return fmt.Errorf("run the proposed checks on broken tests: %w", err)
	} else if !notices {
		return refusal("the onboarder's proposal is not accepted: its checks still pass when the tests are broken, so they prove nothing.")
	}
	if err := settings.Remember(req.Repo, p.Project); err != nil {
		return err
	}
	req.Note.Printf("The proposal holds, and is remembered for this repository. Its cost: %s.", p.Spent)
	return nil
}

func noticesBrokenTests(ctx context.Context, jobs job.Runner, req baseline.Request, base baseline.Result, tests []string) (bool, error) {
	// A broken script would fail whatever it runs.
	test, _ := req.Config.Checks.Named(config.TestCheck)
	words := immutable.Map(strings.Fields(test.Command), path.Clean)
	if cases := immutable.Filter(tests, func(file string) bool { return !slices.Contains(words, file) }); len(cases) > 0 {
		tests = cases
	}
	run := func(ctx context.Context, tree gitops.Hash, check job.Check) (result job.CheckResult, err error) {
		if check.Commit, err = product.Commit(ctx, req.Repo, tree, req.Base); err != nil {
			return result, err
		}
		check.Known.Titles = base.KnownFailures
		return setupwait.CheckWithNotes(ctx, req.Note, jobs.Check, check)
	}
	return proof.Prover{Repo: req.Repo, Config: req.Config, Check: run}.NoticesBrokenTests(ctx, req.Base, tests)
}

// refusal ends with the way to do without an onboarder.
func refusal(format string, args ...any) error {
	return fmt.Errorf("%s\n\nTo say it yourself, %s", fmt.Sprintf(format, args...), settings.SetTestCheck)
}
