package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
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
	verdict := sprints.Done
	if exit != 0 {
		verdict = sprints.Partial
	}
	summary := strings.TrimPrefix(output[strings.LastIndex(output, "\n")+1:], "# ")
	return fmt.Sprintf(claimFormat, take.Message, a.Role.Signature(a.Story), verdict, len(log), exit, summary, strings.Join(log, "; ")), nil
}

// log lists the story's commits that the sprint branch lacks.
func (a agent) log(ctx context.Context) ([]string, error) {
	// gitops.Open would find the user's repository, whose HEAD is not the job's.
	output, exit, err := a.shell(ctx, "git log --no-show-signature --no-color --format='%h %s' "+a.sprint.Branch(Goal)+"..HEAD")
	if err == nil && exit != 0 {
		err = fmt.Errorf("list the story's commits: %s", output)
	}
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
	return lines, err
}
