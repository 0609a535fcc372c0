package caller

import (
	"context"
	"errors"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/render"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Team runs a sprint's agents and checks, at most max_jobs at once.
type Team struct {
	*Caller
	// CI stands in for the checks on a story's commit, under pr.checks: remote.
	CI func(context.Context, backlog.StoryID, gitops.Hash) (pipeline.CheckResults, error)
	// DespiteHalt lets jobs start in a halted sprint, for a command that runs checks and drives nothing.
	DespiteHalt bool

	journal  *journal.Journal
	renderer *render.Renderer
	turns    *turns
	// failedBeside has the tests that failed beside another job. One such failure may be chance, and two are not.
	failedBeside failures
}

// NewTeam returns the team of an open sprint.
func NewTeam(repo *gitops.Repository, j *journal.Journal, renderer *render.Renderer, runner job.Runner) *Team {
	t := &Team{journal: j, renderer: renderer, turns: newTurns(maxChecks(j.State().Config))}
	t.Caller = New(repo, sprintStore{t}, renderer.Templates, runner)
	return t
}

// Ask is Caller.Ask with the brief that the sprint gives. The error is ErrStale
// where the user took the story away, or the agent has asked a question.
func (t *Team) Ask(ctx context.Context, q Question) (Report, error) {
	assignment := t.journal.State().Assignment(q.Assignee)
	if err := t.Await(q.Assignee.Story); err != nil {
		return Report{}, err
	}
	for {
		state := t.journal.State()
		if state.Assignment(q.Assignee) != assignment || !state.NeedsCall(q.Assignee) {
			return Report{}, sprints.ErrStale
		}
		answer, done, err := t.step(ctx, q, state.Request(q.Assignee), func() (Brief, error) { return t.brief(ctx, state, q) })
		if done || err != nil {
			return answer, err
		}
	}
}

func (t *Team) brief(ctx context.Context, state sprints.State, q Question) (b Brief, err error) {
	story := state.Story(q.Assignee.Story)
	b = Brief{assignment: state.Assignment(q.Assignee), inbox: messages.ID(len(state.Messages))}
	b.Job = job.Call{
		Sprint: state.ID, Commit: state.Tip, Branches: job.BranchesOf(state),
		InstructionBase: state.InstructionBase(), Cited: append(cited(state, story), state.InstructionBase()),
	}
	if story == nil && q.Task.ReadsRecord() {
		b.Job.Commit = state.Documents()
	}
	if story != nil && story.MergingBase() {
		b.Job.BaseBranch, b.Job.Base, b.Job.Pinned = sprints.FollowedBranch(state), story.MergesBase, true
	}
	if story != nil && story.Released() {
		b.Job.Commit = story.Round().Head
		if q.Assignee.Role == roles.Implementer {
			t.placeImplementer(ctx, &b, state, story)
		}
	}
	b.Prompt, err = t.renderer.Prompt(ctx, state, q.Assignee, q.Task)
	if work := b.Prompt.RecalledWork; work != "" {
		b.Job.Cited = append(b.Job.Cited, sprints.Hash(work))
	}
	return b, err
}

// placeImplementer gives an implementer its story's branch and its earlier work.
func (t *Team) placeImplementer(ctx context.Context, b *Brief, state sprints.State, story *sprints.Story) {
	if parked := story.Round().Parked; parked != nil && parked.Conversation != "" {
		b.parked, b.parkedAgent = &job.Resume{Conversation: parked.Conversation, Worktree: parked.Worktree}, parked.Agent
	}
	if !story.Output.IsCode() {
		return
	}
	call := &b.Job
	call.Branch, call.Draft = StoryBranch(state, story.ID), story.Round().Draft
	// Uncommitted work, and commits that hold a secret, stay in the clone that made them.
	if _, err := t.repo.Resolve(ctx, string(call.Draft)); call.Draft != "" && errors.Is(err, gitops.ErrNotFound) {
		call.Draft = ""
	}
	if _, err := t.repo.Resolve(ctx, string(call.Commit)); errors.Is(err, gitops.ErrNotFound) {
		call.Commit = state.Tip
	}
}

// cited lists the commits, off the sprint's branch, that a prompt about a story
// may name, or with no story one about the sprint. All have passed the search for secrets.
func cited(state sprints.State, story *sprints.Story) (commits []sprints.Hash) {
	stories := state.Stories.Delivered()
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

// StoryBranch names the branch that a story is built on. It is not "sprint/story",
// because git cannot hold that beside the branch "sprint".
func StoryBranch(state sprints.State, id backlog.StoryID) string {
	return state.Branch + "--" + gitops.RefSafe(string(id))
}

// mayStart returns the stop, if any, that keeps every new job from starting.
func (t *Team) mayStart(state sprints.State) error {
	if t.DespiteHalt {
		return nil
	}
	if halt := state.Stops.Halt(); halt != nil {
		return halt
	}
	if stop := t.overrun(state, 0); stop != nil {
		return stop
	}
	return nil
}
