package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// agent is one call of the scripted agent. It remembers nothing between calls.
type agent struct {
	calls.Assignee
	sprint sprints.ID
	prompt string
	script script
	// pull means that the sprint ends as a pull request.
	pull bool
	// scratch is a folder outside the worktree.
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
			return recite("other-goal")
		}
		return recite(string(a.Role))
	case roles.TechLead:
		return recite(fmt.Sprintf("%s-%s", a.Role, a.Story))
	case roles.Triager:
		return a.triage(), nil
	case roles.RetroWriter:
		if a.pull {
			return recite("retro-pull")
		}
		return recite(string(a.Role))
	case roles.Implementer:
		return a.implement(ctx)
	case roles.LeanPanel:
		return a.voteLean(ctx)
	default:
		return a.review(ctx)
	}
}

func recite(name string) (string, error) {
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
