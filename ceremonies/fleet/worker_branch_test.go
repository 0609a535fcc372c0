package fleet_test

import (
	"fmt"
	"testing"

	. "github.com/scrum-cli/scrum/ceremonies/internal/jobtest" //nolint:revive // These tests are written in its terms.
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops/gittest"
	"github.com/scrum-cli/scrum/sprints"
)

// lookAt is a call whose agent says where it finds the sprint's branch, and then does the rest.
func (p *project) lookAt(tip sprints.Hash, rest string) job.Call {
	c := p.Reviewer("git log -1 --format=%s sprint; " + rest)
	c.Trunk, c.Tip = "sprint", tip
	return c
}

func TestAgentsFindTheSprintsBranchAtItsTip(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	p.hire("w1")
	first, second, third := p.Commit("First", nil), p.Commit("Second", nil), p.Commit("Third", nil)
	Same(t, "at first", p.Call(p.lookAt(first, "")).Report, "First\n")

	p.Config.Timeouts.Agent = seconds(100)
	p.restart()
	Same(t, "under new settings", p.Call(p.lookAt(second, "")).Report, "Second\n")
	Same(t, "in a call that was overtaken", p.Call(p.lookAt(first, CommitOne+"git branch --force sprint")).Report, "Second\n")
	Same(t, "after an agent moved it", p.Call(p.lookAt(third, "")).Report, "Third\n")

	namesake := &project{Project: NewProject(t, gittest.Open(t, clone(t, p.origin)), p.Config), origin: p.origin}
	namesake.restart()
	Same(t, "in a later sprint of that name", namesake.Call(namesake.lookAt(namesake.Commit("Other", nil), "")).Report, "Other\n")
}

func TestWorkerRefusesACallThatWouldFindAnotherBranch(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{Fleet: sprints.Fleet{Attempts: 1}})
	w := p.hire("w1")
	tip := p.Commit("Tip", nil)
	w.Git("branch", "sprint")
	_, err := p.Runner.Call(t.Context(), p.lookAt(tip, ""))
	Contains(t, "the error", fmt.Sprint(err), "on the worker w1: its clone has a branch sprint of its own")
	Same(t, "that branch", w.Git("rev-parse", "sprint"), string(p.Base))

	w.Git("branch", "--delete", "sprint")
	p.Call(p.lookAt(tip, ""))
	w.Git("switch", "--quiet", "sprint")
	_, err = p.Runner.Call(t.Context(), p.lookAt(p.Commit("Later", nil), ""))
	Contains(t, "the error", fmt.Sprint(err), "the sprint's branch sprint is checked out in "+w.Root)
}
