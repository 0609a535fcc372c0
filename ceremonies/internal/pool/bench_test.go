package pool_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// goTool is found before the tests' PATH hides it.
var goTool, _ = exec.LookPath("go")

// goSources commits Go's own sources, and then on that so many changes of 20 files each.
func goSources(b *testing.B, changes int) (repo *gittest.Repo, files int, commits []sprints.Hash) {
	root, err := exec.Command(goTool, "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	repo = gittest.New(b, nil)
	if err := os.CopyFS(repo.Root, os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))); err != nil {
		b.Fatal(err)
	}
	repo.Git("config", "gc.auto", "0")
	base := repo.Commit("Add the sources", nil)
	names := strings.Split(repo.Git("ls-files"), "\n")
	for n := range changes {
		edits := gittest.Files{}
		for i := range 20 {
			edits[names[i*len(names)/20+n]] = fmt.Sprintln("change", n)
		}
		repo.Git("checkout", "--quiet", "-b", fmt.Sprint("change-", n), string(base))
		commits = append(commits, repo.Commit("Change 20 files", edits))
	}
	repo.Git("gc", "--quiet")
	return repo, len(names), commits
}

// BenchmarkWarmPool times whole jobs, less the time that their programs take.
func BenchmarkWarmPool(b *testing.B) {
	const samples, target = 9, 0.1
	repo, files, commits := goSources(b, samples)
	type work func(commit sprints.Hash) (own config.Duration, err error)
	median := func(do work) time.Duration {
		var times []time.Duration
		for _, commit := range commits {
			began := time.Now()
			own, err := do(commit)
			if err != nil {
				b.Fatal(err)
			}
			times = append(times, time.Since(began)-time.Duration(own))
		}
		slices.Sort(times)
		return times[samples/2].Round(time.Millisecond)
	}
	var last string
	fresh := median(func(commit sprints.Hash) (config.Duration, error) {
		last = b.TempDir()
		repo.Git("worktree", "add", "--quiet", "--detach", last, string(commit))
		return 0, nil
	})
	bare := func(more ...string) work {
		return func(commit sprints.Hash) (config.Duration, error) {
			gittest.Git(b, last, "checkout", "--quiet", "--force", "--detach", string(commit))
			gittest.Git(b, last, "clean", "-qffdx")
			if len(more) > 0 {
				gittest.Git(b, last, more...)
			}
			return 0, nil
		}
	}

	var runner *pool.Runner
	list := 0
	call := func(role roles.Role, branch, script string) work {
		return func(commit sprints.Hash) (config.Duration, error) {
			list++
			result, err := runner.Call(b.Context(), job.Call{
				ID: calls.ID(fmt.Sprint(list)), Sprint: sprint, Story: "US-1", Role: role, Commit: commit, Branch: branch,
				Agent: config.Agent{Command: []string{"sh", "-ec", script}},
			})
			if err == nil && result.Outcome != calls.Replied {
				err = errors.New(result.Detail)
			}
			return result.Elapsed, err
		}
	}
	check := func(commit sprints.Hash) (config.Duration, error) {
		_, err := runner.Check(b.Context(), job.Check{Commit: commit, Checks: config.Checks{{Name: config.TestCheck, Command: "true"}}})
		return 0, err
	}
	packages := config.Workspace{Setup: "mkdir -p node_modules; touch node_modules/dep", Keep: []string{"node_modules"}}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	for _, kind := range []struct {
		name string
		do   work
		with config.Workspace
	}{
		{name: "a check", do: check},
		{name: "a reviewer", do: call(roles.Critic, "", "echo done")},
		{name: "a reviewer, with setup and keep", do: call(roles.Critic, "", "echo done"), with: packages},
		{name: "a reviewer that leaves a file", do: call(roles.Critic, "", "echo done | tee notes")},
		{name: "an implementer that commits", do: call(roles.Implementer, "story", "echo done | tee -a go.mod; git commit -qm Change go.mod")},
		{name: "floor: git checkout, git clean", do: bare()},
		{name: "floor: the same and git status", do: bare("--no-optional-locks", "status", "--porcelain")},
	} {
		var err error
		if runner, err = pool.New(options(repo.Repository, config.Config{MaxJobs: 2, Sandbox: config.SandboxOff, Workspace: kind.with})); err != nil {
			b.Fatal(err)
		}
		median(kind.do) // warms the pool
		took := median(kind.do)
		ratio, verdict := took.Seconds()/fresh.Seconds(), fmt.Sprintf("target %.2f x", target)
		if strings.HasPrefix(kind.name, "floor") {
			verdict = ""
		} else if ratio > target {
			verdict += ": MISSED"
		}
		fmt.Fprintf(table, "%d files, %s\t%v\t%v, git worktree add\t%.2f x\t%s\n", files, kind.name, took, fresh, ratio, verdict)
	}
	b.ReportMetric(0, "ns/op")
}
