package mergequeue

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

// messageHook is the name of the git hook, and of the check that runs it.
const messageHook = "commit-msg"

// HookRefusal is a message that the project's commit-msg hook did not pass.
type HookRefusal struct {
	Subject, Output string
}

func (r *HookRefusal) Error() string {
	return fmt.Sprintf("the project's commit-msg hook refuses the message %q.\n\n%s", r.Subject, templates.Quote(cmp.Or(r.Output, "It printed nothing.")))
}

// PassMessage returns a message as `git commit` would store it in a worktree of
// the subject: signed off where git is set to, and as the commit-msg hook leaves it.
// The error is a *HookRefusal, or a *Rejection where the worktree's setup fails.
func (q *Queue) PassMessage(ctx context.Context, subject caller.Subject, message string) (string, error) {
	message, err := q.Repo.SignOff(ctx, strings.TrimSpace(message)+"\n")
	if err != nil {
		return "", err
	}
	if hooked, err := q.mayHaveHook(ctx, subject.Parent); err != nil || !hooked {
		return message, err
	}
	branch := q.Journal.State().Branch
	if subject.Story != "" {
		branch = caller.StoryBranch(q.Journal.State(), subject.Story)
	}
	hook := job.Check{Label: messageHook, Checks: config.Checks{{Name: messageHook, Command: gitops.MessageHookCommand(branch)}}, Message: message}
	result, err := q.Caller.Try(ctx, subject, hook)
	title := gitops.Commit{Message: message}.Subject()
	switch failure, failed := result.Checks.Failure(); {
	case err != nil:
		return "", err
	case failed && failure.Name != messageHook:
		return "", &Rejection{Failure: &failure}
	case failed:
		return "", &HookRefusal{Subject: title, Output: strings.TrimSpace(failure.Output)}
	case strings.TrimSpace(result.Message) == "":
		return "", &HookRefusal{Subject: title, Output: "It left the message empty."}
	case repeats(message, result.Message):
		return message, nil
	default:
		return q.Journal.Paths().Shorten(strings.TrimSpace(result.Message)) + "\n", nil
	}
}

// repeats reports whether a hook only inserted what the message has already. One
// that adds a ticket's number has then run twice: first at the implementer's commit.
func repeats(message, edited string) bool {
	extra := len(edited) - len(message)
	if extra < 0 {
		return false
	}
	at := 0
	for at < len(message) && message[at] == edited[at] {
		at++
	}
	return edited[at+extra:] == message[at:] && strings.Contains(message, strings.TrimSpace(edited[at:at+extra]))
}

// mayHaveHook also counts a hook that the setup would install, as husky's does,
// since the user may never have run it. To find out costs a job, and its setup.
func (q *Queue) mayHaveHook(ctx context.Context, commit gitops.Hash) (bool, error) {
	if hooks, err := q.Repo.CommitHooks(ctx); err != nil || slices.Contains(hooks, messageHook) {
		return true, err
	}
	c := q.Journal.State().Config
	return c.Workspace.Setup != "" && !c.ChecksRemotely() && namesHook(q.Repo.Files(ctx, commit)), nil
}

// namesHook reports whether a project tracks the hook, or names it in a hook manager's settings.
func namesHook(files fs.FS) bool {
	for _, pattern := range []string{"*/" + messageHook + "*", "*/*hooks/" + messageHook + "*"} {
		if tracked, _ := fs.Glob(files, pattern); len(tracked) > 0 {
			return true
		}
	}
	for _, pattern := range []string{"package.json", "composer.json", "*hook*", "*husky*", ".pre-commit-config.yaml"} {
		names, _ := fs.Glob(files, pattern)
		for _, name := range names {
			if settings, _ := fs.ReadFile(files, name); bytes.Contains(settings, []byte(messageHook)) {
				return true
			}
		}
	}
	return false
}

// OwnMessage is PassMessage for a commit of the program's own. Where the hook
// refuses it, the error is a stop, and the user's answer is the message from then on.
func (q *Queue) OwnMessage(ctx context.Context, subject caller.Subject, standard string) (string, error) {
	title := gitops.Commit{Message: standard}.Subject()
	chosen := sprints.ChosenMessage(q.Journal.State(), title)
	message, err := q.PassMessage(ctx, subject, cmp.Or(chosen, standard))
	if refusal, ok := errors.AsType[*HookRefusal](err); ok {
		detail := "The sprint has to make a commit of its own, and " + refusal.Error() + "\n\nAnswer with the message to use instead."
		return "", &sprints.Stop{Cause: sprints.CauseHookRefused, Story: subject.Story, Subject: title, Detail: detail}
	}
	return message, err
}

// Subject makes an agent's text one line of a commit message, which holds no
// local path and closes no issue on GitHub.
func (q *Queue) Subject(text string) string {
	if text = templates.Line(q.Journal.Paths().Shorten(text)); len(github.ClosesIssues(text)) > 0 {
		return github.Sanitize(text)
	}
	return text
}

// mergeSubject is git's own for a merge of the commit into the sprint branch.
func (q *Queue) mergeSubject(ctx context.Context, commit gitops.Hash) string {
	state := q.Journal.State()
	if base := sprints.FollowedBranch(state); base != "" {
		checked := slices.ContainsFunc(state.Stories, func(story *sprints.Story) bool { return story.MergesBase == commit })
		if at, _ := q.Repo.ReadRef(ctx, gitops.BranchRef(base)); at == commit || checked {
			return fmt.Sprintf("Merge branch '%s' into %s", base, state.Branch)
		}
	}
	return fmt.Sprintf("Merge commit '%s' into %s", commit.Short(), state.Branch)
}
