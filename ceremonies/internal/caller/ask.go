package caller

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

// Question is something to ask of a role.
type Question struct {
	Assignee calls.Assignee
	Task     templates.Task
	// Creep is what a sign-off is about.
	Creep []verdicts.Remark
	// With adds to the prompt what the sprint's state cannot tell. It may be nil.
	With func(*data.Prompt)
	// Lacks says what else is missing from a report that has a valid closing
	// line, or "". It may be nil.
	Lacks func(Report) string
}

// Report is an agent's answer, with a closing line that fits the question.
type Report struct {
	report.Line
	// Text is the first reply and any that followed a nudge, and Parts is each of them.
	Text  string
	Parts []string
	// Prose is the text without its closing line.
	Prose string
}

// Ask returns the role's report. It calls the agent only as far as the ledger
// has no answer yet, so it is safe to repeat until the assignee's thread is cleared.
//
// The error is a *sprints.Stop where the role cannot answer or may not be
// called. With the cause no-verdict, the report is whatever could be read.
func (c *Caller) Ask(ctx context.Context, q Question, brief Brief) (Report, error) {
	if err := c.Await(q.Assignee.Story); err != nil {
		return Report{}, err
	}
	for {
		request, _ := c.store.Watch(q.Assignee)
		answer, done, err := c.step(ctx, q, request, func() (Brief, error) { return brief, nil })
		if done || err != nil {
			return answer, err
		}
	}
}

// step returns the report in the request's thread, or else makes one more call.
func (c *Caller) step(ctx context.Context, q Question, request calls.Request, describe func() (Brief, error)) (_ Report, done bool, _ error) {
	thread := request.Thread(q.Assignee)
	answer, lack := q.read(thread.Replies())
	// Whether the money allows a call is decided as it starts.
	switch next := request.Next(lack, time.Now()); next.Action {
	case calls.Answered:
		return answer, true, nil
	case calls.NoVerdict, calls.AgentFailed:
		return answer, true, sprints.StopFor(q.Assignee, next)
	}
	brief, err := describe()
	if err != nil {
		return Report{}, false, err
	}
	call, err := c.prepare(q, brief, thread, lack)
	if err != nil {
		return Report{}, false, err
	}
	return Report{}, false, c.call(ctx, call)
}

// IsStop reports whether an error is a stop for one of the causes.
func IsStop(err error, causes ...sprints.Cause) bool {
	stop, ok := errors.AsType[*sprints.Stop](err)
	return ok && slices.Contains(causes, stop.Cause)
}

// read joins the replies into a report, and says what it lacks.
func (q Question) read(replies []string) (Report, string) {
	signature := q.Assignee.Role.Signature(q.Assignee.Story)
	answer := Report{Text: strings.TrimSpace(strings.Join(replies, "\n\n")), Parts: replies}
	// Each reply is read apart, so that a fence which one leaves open hides nothing in the next.
	var err error = report.Missing
	for i := len(replies) - 1; i >= 0 && errors.Is(err, report.Missing); i-- {
		answer.Line, err = report.Closing(replies[i], signature)
	}
	if problem, ok := errors.AsType[report.Problem](err); ok {
		return answer, strings.TrimSuffix(problem.Explain(), ".")
	}
	if !slices.Contains(q.Task.Verdicts(), answer.Verdict) {
		return answer, fmt.Sprintf("%s does not answer this question", answer.Verdict)
	}
	if failed, found := q.standingFail(replies); found && answer.Verdict != verdicts.Fail {
		answer.Line = failed
	}
	answer.Prose = strings.TrimSpace(report.WithoutClosing(answer.Text, signature))
	if q.Lacks != nil {
		return answer, q.Lacks(answer)
	}
	return answer, ""
}

// standingFail finds a FAIL in an earlier reply. A nudge asks for what is
// missing, so only a whole new report, and no bare line, takes one back.
func (q Question) standingFail(replies []string) (report.Line, bool) {
	for i, reply := range replies[:len(replies)-1] {
		if line, err := report.Closing(reply, q.Assignee.Role.Signature(q.Assignee.Story)); err == nil && line.Verdict == verdicts.Fail {
			later, lack := q.read(replies[i+1:])
			return line, lack != "" || later.Prose == ""
		}
	}
	return report.Line{}, false
}

// Brief is what an agent is given.
type Brief struct {
	Prompt data.Prompt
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
	brief.Prompt.Creep = immutable.Map(q.Creep, data.NewRemark)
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

func (p *prepared) nudge(set *templates.Set, prompt data.Prompt, thread calls.Thread) (err error) {
	nudge := data.Nudge{Prompt: prompt, Lack: p.lack}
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
// limit. A conversation that has since been finished, or has failed, is not resumed.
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
