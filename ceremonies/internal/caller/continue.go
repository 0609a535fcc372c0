package caller

import (
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/templates"
)

// carryOn has a call continue the conversation that the budget cut off, if there is one.
func (t *Team) carryOn(b brief, prompt templates.Prompt, calls []sprints.Call) (_ brief, err error) {
	cut, found := cutByBudget(calls)
	// What a reviewer has found so far holds only for the commit that it was given.
	if !found || b.Branch == "" && cut.Commit != b.Commit {
		return b, nil
	}
	b.Resume, b.resumer = &job.Resume{Conversation: cut.Result.Conversation, Worktree: cut.Result.Worktree, Wait: true}, cut.Agent
	b.Resume.Prompt, err = t.renderer.Templates.Continue(prompt)
	return b, err
}

// cutByBudget returns the last call in a conversation that was ended over the
// limit. A conversation that has since been finished, or has failed, is not taken up again.
func cutByBudget(list []sprints.Call) (cut sprints.Call, found bool) {
	for _, call := range list {
		switch result := call.Result; {
		case !result.Outcome.CutShort():
			found = false
		case result.Conversation == "":
		case result.Outcome == calls.OverLimit:
			cut, found = call, true
		case found && call.Agent == cut.Agent && result.Worktree == cut.Result.Worktree:
			// It was resumed, and cut short again.
			cut = call
		}
	}
	return cut, found
}
