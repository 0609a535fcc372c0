package fleet_test

import (
	"strings"
	"testing"

	. "github.com/scrum-cli/scrum/ceremonies/internal/jobtest" //nolint:revive // These tests are written in its terms.
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestJobsFindTheDriversBranches(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	w := p.startWorker("w1")
	w.Git("switch", "--quiet", "--create", "sprint")
	w.Git("branch", "trunk")
	before := w.Git("for-each-ref", "refs/heads")
	branches := job.Branches{Trunk: "sprint", BaseBranch: "trunk", Base: p.Commit("Base", nil), Tip: p.Commit("Tip", nil)}
	const look = "git log -1 --format=%s sprint; git log -1 --format=%s trunk; git branch --force sprint"

	call := p.Reviewer(look)
	call.Branches = branches
	Same(t, "what an agent finds", p.Call(call).Report, "Tip\nBase\n")
	check := p.CheckOf(p.Base, look)
	check.Branches = branches
	Same(t, "what a check finds", p.Check(check)[0].Output, "Tip\nBase\n")
	Same(t, "the worker's own branches", w.Git("for-each-ref", "refs/heads"), before)
}

func TestWorkInANestedRepositoryStaysOnTheWorker(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	w := p.startWorker("w1")
	result := p.Call(p.Implementer("git init -q lib; cd lib; " + CommitOne + "git rev-parse HEAD"))
	Noted(t, result, "/nested-1 on the worker w1")
	commit := strings.TrimSpace(result.Report)
	Same(t, "what the worker keeps", w.Git("for-each-ref", "--format=%(objectname)", "refs/scrum/_worker/kept"), commit)
	Same(t, "the remote has it", strings.Contains(gittest.Git(t, p.origin, "rev-list", "--all"), commit), false)
}
