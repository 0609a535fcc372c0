package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

const claimFormat = `%s.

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
		if err := copyFiles("data/takes/"+take.Folder, "."); err != nil {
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
	return fmt.Sprintf(claimFormat, take.Message, a.Role.Signature(a.Story), verdict, len(log), exit, summary, strings.Join(log, "; ")), nil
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
