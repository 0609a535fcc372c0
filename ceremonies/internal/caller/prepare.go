package caller

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/templates"
)

// Brief is what an agent is given.
type Brief struct {
	Prompt templates.Prompt
	// Job says where the agent works: its Sprint, Commit, Branches and InstructionBase at least.
	Job job.Call

	// assignment and inbox are as in calls.Start.
	assignment int
	inbox      messages.ID
	// parked is a conversation of parkedAgent's that waited for a reply, which the prompt now has.
	parked      *job.Resume
	parkedAgent string
}

// prepared is a call that lacks only what the ledger decides as it starts.
type prepared struct {
	job.Call
	start calls.Start
	// lack is what the replies so far are missing.
	lack string
	// resumer is the one agent that can resume its conversation.
	resumer string
}

// prepare builds the next call: the task itself, or a nudge once there is a reply.
func (c *Caller) prepare(q Question, brief Brief, thread calls.Thread, lack string) (p prepared, err error) {
	p = prepared{Call: brief.Job, lack: lack}
	p.Story, p.Role, p.Nudge = q.Assignee.Story, q.Assignee.Role, len(thread.Replies()) > 0
	p.start = calls.Start{Assignee: q.Assignee, Commit: p.Commit, Nudge: p.Nudge, Assignment: brief.assignment}
	brief.Prompt.Creep = q.Creep
	if q.With != nil {
		q.With(&brief.Prompt)
	}
	if p.Nudge {
		err = p.nudge(c.templates, brief.Prompt, thread)
	} else {
		err = p.task(c.templates, brief, thread)
	}
	if err != nil {
		return p, err
	}
	// What a reviewer has found so far holds only for the commit that it was given.
	if cut, found := cutByBudget(thread); found && (p.Branch != "" || cut.Commit == p.Commit) {
		p.resume(cut)
		p.Resume.Wait = true
		p.Resume.Prompt, err = c.templates.Continue(brief.Prompt)
	}
	return p, err
}

func (p *prepared) task(set *templates.Set, brief Brief, thread calls.Thread) (err error) {
	p.start.Inbox = brief.inbox
	p.Prompt, err = set.Prompt(brief.Prompt)
	if err != nil || brief.parked == nil || len(thread) > 0 {
		return err
	}
	p.Resume, p.resumer = brief.parked, brief.parkedAgent
	p.Resume.Prompt, err = set.Answered(brief.Prompt)
	return err
}

func (p *prepared) nudge(set *templates.Set, prompt templates.Prompt, thread calls.Thread) (err error) {
	nudge := templates.Nudge{Prompt: prompt, Lack: p.lack}
	// A conversation that could not be resumed once is not tried again.
	if last := thread.Last(); last.Result.Outcome == calls.Replied && last.Result.Conversation != "" {
		p.resume(last)
		if p.Resume.Prompt, err = set.Nudge(nudge); err != nil {
			return err
		}
	}
	nudge.Fresh, nudge.Report = true, strings.Join(thread.Replies(), "\n\n")
	p.Prompt, err = set.Nudge(nudge)
	return err
}

// resume has the call continue an earlier one's conversation.
func (p *prepared) resume(earlier calls.Call) {
	p.Resume = &job.Resume{Conversation: earlier.Result.Conversation, Worktree: earlier.Result.Worktree}
	p.resumer = earlier.Agent
}

// cutByBudget returns the last call in a conversation that was ended over the
// limit. A conversation that has since been finished, or has failed, is not taken up again.
func cutByBudget(thread calls.Thread) (cut calls.Call, found bool) {
	for _, call := range thread {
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

// denyRules returns what the project forbids an agent's CLI, in the user's
// checkout and on the base. No job can change either.
func denyRules(ctx context.Context, repo *gitops.Repository, base gitops.Hash, agent config.Agent) (rules []string, _ error) {
	type source struct {
		name  string
		files fs.FS
	}
	sources := []source{{"your checkout", os.DirFS(repo.Root)}}
	// The settings that git ignores are in the main checkout alone.
	if main := repo.MainCheckout(); main != repo.Root {
		sources = append(sources, source{"your main checkout", os.DirFS(main)})
	}
	// The base comes last, for a CLI whose later rule wins.
	sources = append(sources, source{"the base commit", repo.Files(ctx, base)})
	for _, source := range sources {
		found, err := agents.DenyRules(agent, source.files)
		if err != nil {
			return nil, fmt.Errorf("read the deny rules in %s: %w; no agent starts without them, so correct that file, and commit it if git tracks it", source.name, err)
		}
		rules = append(slices.DeleteFunc(rules, func(rule string) bool { return slices.Contains(found, rule) }), found...)
	}
	return rules, nil
}
