package fleet_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/fleet"
	. "github.com/scrum-cli/scrum/ceremonies/internal/jobtest" //nolint:revive // These tests are written in its terms.
	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestWorkerKeepsItsOwnSandbox(t *testing.T) {
	t.Parallel()
	if _, err := sandbox.Find(t.Context()); err != nil {
		t.Skip(err)
	}
	p := newProject(t, config.Config{})
	w := p.startWorker("w1", func(opts *fleet.WorkerOptions) { opts.Config.Sandbox = config.SandboxOn })
	// The sprint's sandbox is off, and it asks for more besides.
	p.Config.Workspace.Writable = []string{w.Root}
	p.restart()
	outside := filepath.Join(w.Root, "outside")
	result := p.Call(p.Implementer(CommitOne + "touch " + outside + " || echo refused"))
	Same(t, "result", result.Report+p.Changed(result.Commit), "refused\nA one.txt")
	Same(t, "it wrote outside", Exists(outside), false)
}

func TestWorkerIsolatesACheckButNotItsSetup(t *testing.T) {
	t.Parallel()
	if _, err := sandbox.FindIsolation(t.Context()); err != nil {
		t.Skip(err)
	}
	network, err := os.Readlink("/proc/self/ns/net")
	Must(t, err)
	isOurs := `ls -l /proc/self/ns/net | grep -qF '` + network + `'`
	p := newProject(t, config.Config{Workspace: config.Workspace{Setup: isOurs}})
	p.startWorker("w1", func(opts *fleet.WorkerOptions) { opts.Config.Sandbox = config.SandboxOn })
	c := p.CheckOf(p.Base, isOurs)
	Same(t, "on the machine's network", p.Check(c).Passed(), true)
	c.Isolation = job.IsolationRequired
	failure, _ := p.Check(c).Failure()
	Same(t, "what is not on it", failure.Name+failure.Output, config.TestCheck)
}

func TestAgentsProgramIsFoundInTheWorkersClone(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	gittest.Write(t, p.startWorker("w1").Root, gittest.Files{"tools/agent": "#!/bin/sh\necho the worker has it\n"})
	c := p.Reviewer("")
	c.Agent.Command = []string{"./tools/agent"}
	Same(t, "report", p.Call(c).Report, "the worker has it\n")
}

func TestLargeFilesTravel(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip(err)
	}
	p := newProject(t, config.Config{})
	ci := p.Config.Fleet.Queue + "-ci"
	p.Config.Fleet.Queues = map[string]string{"checks": ci}
	p.restart()
	for _, repo := range []*gittest.Repo{p.Repo, p.startWorker("agents").Repo, p.startWorker("checks", serving(ci)).Repo} {
		repo.Git("lfs", "install", "--local")
		repo.Git("remote", "set-url", "origin", "file://"+p.origin)
	}
	p.Git("lfs", "track", "*.bin")
	p.Base = p.Commit("Not pushed yet", gittest.Files{"users.bin": "the user's\n"})
	work := p.Call(p.Implementer(`echo "the agent's" > agents.bin; git add .; git commit -qm Large`)).Commit
	Contains(t, "what git holds", p.Git("show", string(work)+":agents.bin"), "oid sha256:")
	Same(t, "what another worker finds", p.Passes(work, "cat users.bin agents.bin"), "the user's\nthe agent's")
}
