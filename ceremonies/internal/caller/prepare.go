package caller

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

// brief is a call that is ready to start.
type brief struct {
	job.Call
	// started is its event, which still lacks an id and a route.
	started sprints.CallStarted
	// resumer is the one agent that can resume its conversation.
	resumer string
}

// prepare builds the next call: the task itself, or a nudge once there is a reply.
func (t *Team) prepare(ctx context.Context, state sprints.State, q Question, th thread, lack string) (b brief, err error) {
	b.Call = job.Call{Sprint: state.ID, Story: q.Seat.Story, Role: q.Seat.Role, Commit: state.Tip, Nudge: len(th.replies) > 0}
	story := state.Story(q.Seat.Story)
	b.Branches, b.InstructionBase = job.BranchesOf(state), state.InstructionBase()
	b.Cited = append(cited(state, story), b.InstructionBase)
	if story != nil && story.Released() {
		t.place(ctx, &b.Call, state, story)
	}
	b.started = sprints.CallStarted{Assignee: q.Seat, Commit: b.Commit, Nudge: b.Nudge, Assignment: state.Assignment(q.Seat)}
	prompt, err := t.renderer.Prompt(ctx, state, q.Seat, q.Task)
	if err != nil {
		return b, err
	}
	if prompt.Creep = q.Creep; q.With != nil {
		q.With(&prompt)
	}
	if b.Nudge {
		b, err = t.nudge(b, templates.Nudge{Prompt: prompt, Lack: lack}, th)
	} else {
		b, err = t.task(b, state, prompt)
	}
	if err != nil {
		return b, err
	}
	return t.carryOn(b, prompt, state.Thread(q.Seat))
}

func (t *Team) task(b brief, state sprints.State, prompt templates.Prompt) (_ brief, err error) {
	b.started.Inbox = messages.ID(len(state.Messages))
	if b.Prompt, err = t.renderer.Templates.Prompt(prompt); err != nil || b.Role != roles.Implementer {
		return b, err
	}
	if parked := state.Story(b.Story).Round().Parked; parked != nil && parked.Conversation != "" && len(state.Thread(b.started.Assignee)) == 0 {
		b.Resume, b.resumer = &job.Resume{Conversation: parked.Conversation, Worktree: parked.Worktree}, parked.Agent
		b.Resume.Prompt, err = t.renderer.Templates.Answered(prompt)
	}
	return b, err
}

// cited lists the commits, off the sprint's branch, that a prompt about a story
// may name, or with no story one about the sprint. All have passed the search for secrets.
func cited(state sprints.State, story *sprints.Story) (commits []sprints.Hash) {
	stories := state.Delivered()
	if story != nil {
		stories = []*sprints.Story{story}
	}
	for _, story := range stories {
		commits = append(commits, story.Incoming)
		for _, round := range story.Rounds {
			if claim := round.Claim; claim != nil && len(round.Reviews) > 0 {
				commits = append(commits, claim.Base, claim.Commit)
			} else if claim != nil {
				commits = append(commits, claim.Base)
			}
		}
	}
	return slices.DeleteFunc(commits, func(commit sprints.Hash) bool { return commit == "" })
}

// place puts a call on its story's work.
func (t *Team) place(ctx context.Context, call *job.Call, state sprints.State, story *sprints.Story) {
	if call.Commit = story.Round().Head; call.Role != roles.Implementer || !story.Output.IsCode() {
		return
	}
	call.Branch, call.Draft = StoryBranch(state, story.ID), story.Round().Draft
	// Uncommitted work, and commits that hold a secret, stay in the clone that made them.
	if _, err := t.repo.Resolve(ctx, string(call.Draft)); call.Draft != "" && errors.Is(err, gitops.ErrNotFound) {
		call.Draft = ""
	}
	if _, err := t.repo.Resolve(ctx, string(call.Commit)); errors.Is(err, gitops.ErrNotFound) {
		call.Commit = state.Tip
	}
}

func (t *Team) nudge(b brief, nudge templates.Nudge, th thread) (_ brief, err error) {
	// A conversation that could not be resumed once is not tried again.
	if th.last.Outcome == calls.Replied && th.last.Conversation != "" {
		b.Resume, b.resumer = &job.Resume{Conversation: th.last.Conversation, Worktree: th.last.Worktree}, th.agent
		if b.Resume.Prompt, err = t.renderer.Templates.Nudge(nudge); err != nil {
			return b, err
		}
	}
	nudge.Fresh, nudge.Report = true, strings.Join(th.replies, "\n\n")
	b.Prompt, err = t.renderer.Templates.Nudge(nudge)
	return b, err
}

// StoryBranch names the branch that a story is built on. It is no "sprint/story",
// because git cannot hold that beside the branch "sprint".
func StoryBranch(state sprints.State, id backlog.StoryID) string {
	return state.Branch + "--" + gitops.RefSafe(string(id))
}
