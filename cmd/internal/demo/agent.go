package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// agent is one call of the scripted agent. It remembers nothing between calls.
type agent struct {
	calls.Assignee
	sprint sprints.ID
	prompt string
	script script
	// pull means that the sprint ends as a pull request.
	pull bool
	// scratch is a directory outside the worktree.
	scratch string
}

// Play answers a prompt as a `command` agent: the environment names the role,
// and the working directory is the worktree. It returns the report.
func Play(ctx context.Context, stdin io.Reader, pull bool) (report string, err error) {
	a := agent{
		Assignee: calls.Assignee{Role: roles.Role(os.Getenv("SCRUM_ROLE")), Story: backlog.StoryID(os.Getenv("SCRUM_STORY"))},
		sprint:   sprints.ID(os.Getenv("SCRUM_SPRINT")),
		pull:     pull,
	}
	usage := os.Getenv("SCRUM_USAGE_FILE")
	if a.Role == "" || usage == "" {
		return "", errors.New("this is the agent that `scrum demo` starts: run that instead")
	}
	prompt, err := io.ReadAll(stdin)
	if err != nil {
		return "", fmt.Errorf("read the prompt: %w", err)
	}
	a.prompt = string(prompt)
	if err := os.WriteFile(usage, []byte(`{"cost_usd": 0}`), 0o600); err != nil {
		return "", err
	}
	if a.script, err = readScript(pull); err != nil {
		return "", err
	}
	if a.scratch, err = os.MkdirTemp("", "scrum-demo-agent-"); err != nil {
		return "", err
	}
	defer os.RemoveAll(a.scratch)
	return a.play(ctx)
}

func (a agent) play(ctx context.Context) (string, error) {
	switch a.Role {
	case roles.ProductOwner:
		if !strings.Contains(a.prompt, Goal) {
			return cannedReport("other-goal")
		}
		return cannedReport(string(a.Role))
	case roles.TechLead:
		return cannedReport(fmt.Sprintf("%s-%s", a.Role, a.Story))
	case roles.Triager:
		return a.triage(), nil
	case roles.RetroWriter:
		if a.pull {
			return cannedReport("retro-pull")
		}
		return cannedReport(string(a.Role))
	case roles.Implementer:
		return a.implement(ctx)
	case roles.LeanPanel:
		return a.voteLean(ctx)
	default:
		return a.review(ctx)
	}
}

func cannedReport(name string) (string, error) {
	text, err := data.ReadFile("data/reports/" + name + ".md")
	if err != nil {
		return "", fmt.Errorf("the demo's script has no report %q", name)
	}
	return string(text), nil
}

// shell runs a command in the worktree, where `todo` is the product with the script's list.
func (a agent) shell(ctx context.Context, command string) (output string, exit int, err error) {
	list := filepath.Join(a.scratch, "todo.txt")
	if err := os.WriteFile(list, []byte(a.script.List), 0o600); err != nil {
		return "", 0, err
	}
	end, err := process.Run(ctx, process.Spec{
		Argv: []string{"sh", "-c", `todo() { sh ./todo "$@"; }; ` + command},
		Env:  append(os.Environ(), "TODO_FILE="+list), RunDir: a.scratch, MergeOutput: true,
	})
	if err != nil {
		return "", 0, fmt.Errorf("run %s: %w", command, err)
	}
	if ctx.Err() != nil {
		return "", 0, ctx.Err()
	}
	printed, err := os.ReadFile(process.StdoutPath(a.scratch))
	return strings.TrimSpace(string(printed)), end.Code, err
}

// feedbackItem matches an item of the triage's prompt: its id, and its quoted text.
var feedbackItem = regexp.MustCompile("(?ms)^(F\\d+), a [^\\n]*\\n\\n```+[^\\n]*\\n(.*?)^```+$")

func (a agent) triage() string {
	var report strings.Builder
	for _, item := range feedbackItem.FindAllStringSubmatch(a.prompt, -1) {
		for _, ruling := range a.script.Rulings {
			if strings.Contains(item[2], ruling.Answers) {
				fmt.Fprintf(&report, "- %s: %s %s\n", ruling.Tag, item[1], ruling.Text)
			}
		}
	}
	return report.String() + closing(roles.Triager, verdicts.Done)
}

const claimFormat = `%s.

%s
RESULT_%s=%s
  commits=%d
  build-exit=0
  test-exit=%d
  test-summary=%q
  git-log-evidence=%q
`

// implement commits the last take that answers something in the prompt.
func (a agent) implement(ctx context.Context) (string, error) {
	for _, take := range slices.Backward(a.script.Takes[a.Story]) {
		if !strings.Contains(a.prompt, take.Answers) {
			continue
		}
		if err := copyFiles("data/takes/"+take.Dir, "."); err != nil {
			return "", err
		}
		if err := gitops.CommitAll(ctx, ".", take.Message); err != nil {
			return "", err
		}
		return a.claim(ctx, take)
	}
	return "", fmt.Errorf("the demo's script has no story %q", a.Story)
}

func (a agent) claim(ctx context.Context, take take) (string, error) {
	log, err := a.log(ctx)
	if err != nil {
		return "", err
	}
	output, exit := "all tests pass", 0
	if !take.Careless {
		if output, exit, err = a.shell(ctx, testCommand); err != nil {
			return "", err
		}
	}
	verdict := verdicts.Done
	if exit != 0 {
		verdict = verdicts.Partial
	}
	summary := strings.TrimPrefix(output[strings.LastIndex(output, "\n")+1:], "# ")
	return fmt.Sprintf(claimFormat, take.Message, take.testLines(), a.Role.Signature(a.Story), verdict, len(log), exit, summary, strings.Join(log, "; ")), nil
}

// log lists the story's commits that the sprint branch lacks.
func (a agent) log(ctx context.Context) ([]string, error) {
	repo, err := gitops.Open(ctx, ".")
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	var ahead gitops.Range
	if ahead.From, err = repo.Resolve(ctx, a.sprint.Branch(Goal)); err != nil {
		return nil, err
	}
	if ahead.To, err = repo.Resolve(ctx, "HEAD"); err != nil {
		return nil, err
	}
	commits, err := repo.Commits(ctx, ahead)
	var lines []string
	for _, commit := range commits {
		lines = append(lines, commit.Hash.Short()+" "+strings.TrimSpace(commit.Message))
	}
	return lines, err
}

// script is data/script.yaml: what the implementers write, and what the reviewers try.
type script struct {
	Takes map[backlog.StoryID][]take
	// List is the to-do list that every trial starts from.
	List    string
	Trials  map[roles.Role][]trial
	Rulings []ruling
}

// ruling is the triage's line on feedback that holds what it Answers.
type ruling struct {
	Answers, Tag, Text string
}

// take is one commit of an implementer.
type take struct {
	Dir, Message string
	// Answers is the feedback that a prompt must hold to call for this commit.
	Answers string
	// Careless means that success is reported without a run of the tests.
	Careless bool
	// Tests are those that it names for each criterion.
	Tests map[backlog.CriterionID][]string
}

func (t take) testLines() string {
	var lines strings.Builder
	for _, criterion := range slices.Sorted(maps.Keys(t.Tests)) {
		for _, test := range t.Tests[criterion] {
			fmt.Fprintf(&lines, "- TEST: %s — %s\n", criterion, test)
		}
	}
	return lines.String()
}

// trial is a command that a reviewer runs on the product, and what it expects.
type trial struct {
	Story backlog.StoryID
	// About is a criterion, a file, or docsTag.
	About string
	Run   string
	// Want is the whole output, unless a part that it Mentions is enough.
	Want, Mentions string
	Exit           int
}

func readScript(pull bool) (script, error) {
	s, err := readYAML("data/script.yaml")
	if err != nil || !pull {
		return s, err
	}
	more, err := readYAML("data/pull.yaml")
	s.Takes, s.Rulings = more.Takes, more.Rulings
	for role, trials := range more.Trials {
		s.Trials[role] = append(s.Trials[role], trials...)
	}
	return s, err
}

func readYAML(name string) (script, error) {
	var s script
	text, err := data.ReadFile(name)
	if err == nil {
		err = yaml.Unmarshal(text, &s)
	}
	if err != nil {
		return s, fmt.Errorf("read the demo's script: %w", err)
	}
	return s, nil
}

// Moment is a way in which a sprint catches bad work.
type Moment struct {
	// Step is where the story is sent back.
	Step pipeline.Step
	// Title names the moment, and Detail tells what the script does there.
	Title, Detail string
}

// Moments lists the four that the demo shows, in the order of the pipeline.
func Moments() []Moment {
	return []Moment{
		{
			pipeline.StepCheck, "A false DONE, refused by the checks",
			"The implementer said that all tests pass. scrum ran them itself, and one fails.",
		},
		{
			pipeline.StepProve, "A hollow test, caught by the fail-first proof",
			"The new test passes. scrum ran it without the new code, and it passes there too.",
		},
		{
			pipeline.StepCritique, "A critic's finding, sent back to be fixed",
			"The tests and the verifier passed. The critic saw that a search for [x] finds any x.",
		},
		{
			pipeline.StepAudit, "The audit reopens one story",
			"Both stories had landed. The auditor tried `todo done 0`, and it reports no error.",
		},
	}
}
